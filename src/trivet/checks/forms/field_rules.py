"""A form's controls as a visitor meets them, and what the visitor could not do with them."""

from collections.abc import Iterable, Sequence

from pydantic import BaseModel

from trivet.findings import Code
from trivet.text import did_you_mean

BUTTONS = ("submit", "image", "button", "reset")
TICKED = ("checkbox", "radio")


class FormError(Exception):
    def __init__(self, code: Code, message: str, hint: str = "") -> None:
        self.code, self.message, self.hint = code, message, hint


class Option(BaseModel):
    label: str
    disabled: bool


class Control(BaseModel):
    number: int
    form: int
    """The same for the controls of one form."""
    type: str
    name: str = ""
    labels: list[str] = []
    group: str = ""
    """The legend over a radio button or checkbox."""
    value: str = ""
    shown: bool = True
    disabled: bool = False
    readonly: bool = False
    multiple: bool = False
    checked: bool = False
    maxlength: int = -1
    options: list[Option] = []
    complaint: str = ""
    """The browser's reason for not sending the present value."""
    novalidate: bool = False

    @property
    def label(self) -> str:
        return _unmarked(self.labels[0]) if self.labels else self.name


def plain(label: str) -> str:
    """Letter case, spacing and the marks after a label do not tell fields apart."""
    return _unmarked(label).casefold()


def _unmarked(label: str) -> str:
    return " ".join(label.split()).rstrip(":* ").lstrip("* ")


def named(controls: Iterable[Control], label: str) -> list[Control]:
    """The fields with this label, else the members of such a group, else such hidden inputs."""
    fields = [control for control in controls if control.type not in BUTTONS]
    wanted = plain(label)
    by_label = [field for field in fields if wanted in map(plain, field.labels)]
    by_group = [field for field in fields if field.group and plain(field.group) == wanted]
    by_name = [field for field in fields if field.type == "hidden" and field.name == label]
    shown = ([field for field in found if field.shown] for found in (by_label, by_group))
    return next(filter(None, (*shown, by_label, by_group, by_name)), [])


def buttons_named(controls: Iterable[Control], name: str) -> list[Control]:
    buttons = (control for control in controls if control.type in BUTTONS and control.shown)
    return [button for button in buttons if plain(name) in map(plain, button.labels)]


def choose_form(controls: Sequence[Control], labels: Sequence[str], button: str | None) -> int:
    """The form that shows most of these labels."""
    forms: dict[int, list[Control]] = {}
    for control in controls:
        forms.setdefault(control.form, []).append(control)

    def fit(form: int) -> tuple[int, bool, int, bool]:
        found = [fields for label in labels if (fields := named(forms[form], label))]
        has_button = bool(button and buttons_named(forms[form], button))
        is_real = form >= 0 and any(control.shown for control in forms[form])
        return sum(fields[0].shown for fields in found), has_button, len(found), is_real

    fits = {form: fit(form) for form in forms}
    best, *rivals = (form for form in forms if fits[form] == max(fits.values()))
    if labels and not fits[best][2]:
        raise _absent(controls, labels[0])
    if rivals:
        raise FormError(Code.FORM_AMBIGUOUS, f"{len(rivals) + 1} forms fit these labels equally.")
    return best


def find_field(controls: Sequence[Control], label: str) -> list[Control]:
    """One field, or the members of one group."""
    if not (found := named(controls, label)):
        raise _absent(controls, label)
    is_group = all(field.group and plain(field.group) == plain(label) for field in found)
    if len(found) > 1 and not is_group and found[0].type != "hidden":
        raise FormError(
            Code.FORM_AMBIGUOUS,
            f"{len(found)} fields are labelled {label!r}.",
            "Fill each through a locator for the part of the form that holds it.",
        )
    return found


def require_editable(field: Control, label: str) -> None:
    if not field.shown:
        raise FormError(Code.FORM_FIELD_HIDDEN, f"The field {label!r} is not shown to a visitor.")
    if field.disabled:
        raise FormError(Code.FORM_FIELD_DISABLED, f"The field {label!r} is disabled.")
    if field.readonly:
        raise FormError(Code.FORM_FIELD_READ_ONLY, f"The field {label!r} is read-only.")


def choose_options(options: Sequence[Option], wanted: Sequence[str], label: str) -> list[int]:
    offered = [option.label for option in options if not option.disabled]
    places = []
    for text in wanted:
        exact = [place for place, option in enumerate(options) if option.label == text]
        loose = [place for place, one in enumerate(options) if plain(one.label) == plain(text)]
        if not (enabled := [place for place in exact or loose if not options[place].disabled]):
            why = "is disabled" if loose else "is not offered"
            raise FormError(
                Code.FORM_OPTION_NOT_OFFERED,
                f"The option {text!r} of {label!r} {why}.",
                f"A visitor can choose from: {', '.join(map(repr, offered)) or '(nothing)'}.",
            )
        places.append(enabled[0])
    return places


def require_typable(field: Control, text: str, label: str) -> None:
    length = len(text.encode("utf-16-le")) // 2  # as browsers count
    if 0 <= field.maxlength < length:
        limit = f"takes at most {field.maxlength} characters, not {length}"
        raise FormError(Code.FORM_CONSTRAINT, f"The field {label!r} {limit}.")
    if field.type != "textarea" and {"\n", "\r"} & set(text):
        raise FormError(Code.FORM_CONSTRAINT, f"The field {label!r} takes a single line.")


def require_valid(fields: Iterable[Control]) -> None:
    complaints = {
        f"{field.group or field.label!r}: {field.complaint}": None
        for field in fields
        if field.complaint and not field.novalidate
    }
    if complaints:
        raise FormError(Code.FORM_CONSTRAINT, f"The browser would not send {' '.join(complaints)}")


def choose_button(controls: Sequence[Control], name: str | None) -> Control | None:
    """None stands for a form without a submit button, which Enter sends."""
    shown = [control for control in controls if control.type in BUTTONS and control.shown]
    submits = [button for button in shown if button.type in ("submit", "image")]
    found = buttons_named(shown, name) if name else submits
    names = [button.label for button in shown]
    if name and not found:
        raise FormError(
            Code.FORM_BUTTON, f"The form has no button {name!r}.", did_you_mean(name, names)
        )
    if len({plain(button.label) for button in found}) > 1 and not name:
        hint = f"Name one with button=. {did_you_mean('', [button.label for button in found])}"
        raise FormError(Code.FORM_AMBIGUOUS, f"The form has {len(found)} submit buttons.", hint)
    if found and all(button.disabled for button in found):
        require_valid(controls)
        raise FormError(Code.FORM_BUTTON, f"The button {found[0].label!r} is disabled.")
    return next((button for button in found if not button.disabled), None)


def _absent(controls: Iterable[Control], label: str) -> FormError:
    shown = [control for control in controls if control.shown and control.type not in BUTTONS]
    texts = (text for field in shown for text in (*field.labels[:1], field.group))
    labels = [_unmarked(text) for text in texts if text]
    return FormError(
        Code.FORM_FIELD_ABSENT, f"No field is labelled {label!r}.", did_you_mean(label, labels)
    )
