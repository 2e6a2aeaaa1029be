"""Finds a form's controls by their labels, and rejects input that a visitor could not enter."""

from collections.abc import Iterable, Sequence

from pydantic import BaseModel

from trivet.findings import Code
from trivet.support.text import did_you_mean

BUTTONS = ("submit", "image", "button", "reset")
CHECKABLE = ("checkbox", "radio")


class FormError(Exception):
    def __init__(self, code: Code, message: str, hint: str = "") -> None:
        self.code = code
        self.message = message
        self.hint = hint


class Option(BaseModel):
    label: str
    disabled: bool


class Control(BaseModel):
    number: int
    form: int
    """A number that all the controls of one form share."""
    type: str
    name: str
    labels: list[str]
    group: str
    """The legend of the group that a radio button or checkbox belongs to."""
    value: str
    shown: bool
    disabled: bool
    readonly: bool
    multiple: bool
    checked: bool
    maxlength: int
    options: list[Option]
    validation_message: str
    """The browser's reason for refusing to submit the current value."""
    novalidate: bool

    def is_in_group(self, label: str) -> bool:
        return bool(self.group) and normalise(self.group) == normalise(label)

    @property
    def label(self) -> str:
        if self.labels:
            return _without_marks(self.labels[0])
        return self.name


def normalise(label: str) -> str:
    """Prepare a label for comparison, ignoring case, spacing, and a `:` or `*` beside it."""
    return _without_marks(label).casefold()


def _without_marks(label: str) -> str:
    return " ".join(label.split()).rstrip(":* ").lstrip("* ")


def fields_named(controls: Iterable[Control], label: str) -> list[Control]:
    """Return the fields with this label, else the group with it, else hidden inputs so named."""
    fields = [control for control in controls if control.type not in BUTTONS]
    by_label = [field for field in fields if normalise(label) in map(normalise, field.labels)]
    by_group = [field for field in fields if field.is_in_group(label)]
    by_name = [field for field in fields if field.type == "hidden" and field.name == label]
    shown = ([field for field in found if field.shown] for found in (by_label, by_group))
    return next(filter(None, (*shown, by_label, by_group, by_name)), [])


def buttons_named(controls: Iterable[Control], name: str) -> list[Control]:
    buttons = (control for control in controls if control.type in BUTTONS and control.shown)
    return [button for button in buttons if normalise(name) in map(normalise, button.labels)]


def choose_form(controls: Sequence[Control], labels: Sequence[str], button: str | None) -> int:
    """Return the number of the form that shows the most of these labels."""
    forms: dict[int, list[Control]] = {}
    for control in controls:
        forms.setdefault(control.form, []).append(control)

    def score(form: int) -> tuple[int, bool, int, bool]:
        found = list(filter(None, (fields_named(forms[form], label) for label in labels)))
        has_button = bool(button and buttons_named(forms[form], button))
        is_real = form >= 0 and any(control.shown for control in forms[form])
        return sum(fields[0].shown for fields in found), has_button, len(found), is_real

    scores = {form: score(form) for form in forms}
    best, *tied = (form for form in forms if scores[form] == max(scores.values()))
    if labels and not scores[best][2]:
        raise _no_such_field(controls, labels[0])
    if tied:
        raise FormError(Code.FORM_AMBIGUOUS, f"{len(tied) + 1} forms match these labels equally.")
    return best


def find_field(controls: Sequence[Control], label: str) -> list[Control]:
    """Return the one field that has this label, or the members of the group that has it."""
    found = fields_named(controls, label)
    if not found:
        raise _no_such_field(controls, label)
    is_group = all(field.is_in_group(label) for field in found)
    if len(found) > 1 and not is_group and found[0].type != "hidden":
        hint = "For each one, pass a locator for the part of the form that contains it."
        raise FormError(Code.FORM_AMBIGUOUS, f"{len(found)} fields are labelled {label!r}.", hint)
    return found


def require_editable(field: Control, label: str) -> None:
    if not field.shown:
        raise FormError(Code.FORM_FIELD_HIDDEN, f"The field {label!r} is not visible.")
    if field.disabled:
        raise FormError(Code.FORM_FIELD_DISABLED, f"The field {label!r} is disabled.")
    if field.readonly:
        raise FormError(Code.FORM_FIELD_READ_ONLY, f"The field {label!r} is read-only.")


def choose_options(options: Sequence[Option], wanted: Sequence[str], label: str) -> list[int]:
    offered = ", ".join(repr(option.label) for option in options if not option.disabled)
    indexes = []
    for text in wanted:
        exact = [i for i, option in enumerate(options) if option.label == text]
        loose = [i for i, one in enumerate(options) if normalise(one.label) == normalise(text)]
        enabled = [i for i in exact or loose if not options[i].disabled]
        if not enabled:
            why = "is disabled" if loose else "is not offered"
            message = f"The option {text!r} of {label!r} {why}."
            hint = f"A visitor can choose from: {offered or '(nothing)'}."
            raise FormError(Code.FORM_OPTION_NOT_OFFERED, message, hint)
        indexes.append(enabled[0])
    return indexes


def require_typable(field: Control, text: str, label: str) -> None:
    length = len(text.encode("utf-16-le")) // 2  # as browsers count
    if 0 <= field.maxlength < length:
        limit = f"takes at most {field.maxlength} characters, not {length}"
        raise FormError(Code.FORM_CONSTRAINT, f"The field {label!r} {limit}.")
    if field.type != "textarea" and {"\n", "\r"} & set(text):
        raise FormError(Code.FORM_CONSTRAINT, f"The field {label!r} takes a single line.")


def require_valid(fields: Iterable[Control]) -> None:
    invalid = (field for field in fields if field.validation_message and not field.novalidate)
    reasons = [f"{field.group or field.label!r}: {field.validation_message}" for field in invalid]
    if reasons:
        message = f"The browser would refuse to submit the form. {' '.join(dict.fromkeys(reasons))}"
        raise FormError(Code.FORM_CONSTRAINT, message)


def choose_button(controls: Sequence[Control], name: str | None) -> Control | None:
    """Return the button to press, or None if the form has no submit button."""
    shown = [control for control in controls if control.type in BUTTONS and control.shown]
    submits = [button for button in shown if button.type in ("submit", "image")]
    found = buttons_named(shown, name) if name else submits
    if name and not found:
        hint = did_you_mean(name, [button.label for button in shown])
        raise FormError(Code.FORM_BUTTON, f"The form has no button {name!r}.", hint)
    if len({normalise(button.label) for button in found}) > 1 and not name:
        hint = f"Name one with button=. {did_you_mean('', [button.label for button in found])}"
        raise FormError(Code.FORM_AMBIGUOUS, f"The form has {len(found)} submit buttons.", hint)
    if found and all(button.disabled for button in found):
        require_valid(controls)
        raise FormError(Code.FORM_BUTTON, f"The button {found[0].label!r} is disabled.")
    return next((button for button in found if not button.disabled), None)


def _no_such_field(controls: Iterable[Control], label: str) -> FormError:
    shown = [control for control in controls if control.shown and control.type not in BUTTONS]
    texts = (text for field in shown for text in (*field.labels[:1], field.group))
    hint = did_you_mean(label, [_without_marks(text) for text in texts if text])
    return FormError(Code.FORM_FIELD_ABSENT, f"No field is labelled {label!r}.", hint)
