"""`fill_form` and `submit_form`, which use the rendered form as a visitor does."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import date, datetime, time
from pathlib import Path
from typing import Any

from playwright.sync_api import ElementHandle, Error, Locator, Page

from trivet.browser.awaiting import also_async
from trivet.checks import form_fields
from trivet.checks.eventually import eventually
from trivet.checks.form_fields import BUTTONS, CHECKABLE, Control, FormError, Option
from trivet.checks.page_scripts import Target, page_of, place_of, root_of, script
from trivet.errors import CheckFailed
from trivet.findings import Code, Finding

_NOT_TYPED = (*BUTTONS, *CHECKABLE, "hidden", "select", "textarea", "file", "range")
_NAVIGATION_ERRORS = ("context was destroyed", "Cannot find context")


@also_async
def fill_form(target: Page | Locator, fields: Mapping[str, object], *, timeout: float = 5) -> None:
    """Fill a form's fields by their labels, in order, and refuse what a visitor could not enter.

    A value is text, a number or a date; True or False for a checkbox; an option's text for a
    select or a radio group; a Path for a file; or a list where several can be chosen.
    It waits up to `timeout` seconds for a form to be shown, but not for a field.
    """
    __tracebackhide__ = True
    with _as_check_failure(target):
        form = _Form(target, fields, None, timeout)
        form.fill()
        controls = form.remaining_controls()
        form_fields.require_valid(
            field for label in fields for field in form_fields.fields_named(controls, label)
        )


@also_async
def submit_form(
    target: Page | Locator,
    fields: Mapping[str, object] | None = None,
    *,
    button: str | None = None,
    timeout: float = 5,
) -> None:
    """Fill a form as `fill_form` does, and press its submit button, or the one named `button`.

    The browser submits the form, including its hidden fields. If the browser would refuse to, as
    for an empty required field, the check fails with the browser's reason.
    """
    __tracebackhide__ = True
    with _as_check_failure(target):
        form = _Form(target, fields or {}, button, timeout)
        form.fill()
        form.submit()


@contextmanager
def _as_check_failure(target: Target) -> Iterator[None]:
    __tracebackhide__ = True
    try:
        yield
    except FormError as error:
        raise CheckFailed([Finding(pages=place_of(target), **vars(error))]) from None


@contextmanager
def _ignoring_navigation() -> Iterator[None]:
    try:
        yield
    except Error as error:
        if not any(words in error.message for words in _NAVIGATION_ERRORS):
            raise


class _Form:
    def __init__(
        self, target: Target, fields: Mapping[str, object], button: str | None, timeout: float
    ) -> None:
        self._target = target
        self._fields = fields
        self._button = button
        self._timeout = timeout
        self._find()

    def _find(self) -> None:
        try:
            eventually(self._is_shown, timeout=self._timeout, page=page_of(self._target))
        except CheckFailed:
            what = "No form is shown"
            if self._matches_nothing():
                what = f"Nothing matches {self._target}"
            raise FormError(Code.FORM_ABSENT, f"{what} after {self._timeout:g} s.") from None
        controls = self._all_controls()
        self._number = form_fields.choose_form(controls, list(self._fields), self._button)

    def _matches_nothing(self) -> bool:
        return isinstance(self._target, Locator) and not self._target.count()

    def _is_shown(self) -> bool:
        with _ignoring_navigation():
            if self._matches_nothing():
                return False
            frame, root = root_of(self._target)
            # A click returns once the next page starts to load, when its form may be incomplete.
            frame.wait_for_load_state("domcontentloaded")
            self._reader = frame.evaluate_handle(script("dom", "form"), root)
            return bool(self._call("isShown", self._button))
        return False

    def remaining_controls(self) -> list[Control]:
        """Return the form's controls, or none if the page has replaced the form or navigated."""
        with _ignoring_navigation():
            return [control for control in self._all_controls() if control.form == self._number]
        return []

    def controls(self) -> list[Control]:
        """Read the controls again, because filling one may enable, reveal or replace another."""
        found = self.remaining_controls()
        if found:
            return found
        self._find()
        return self.remaining_controls()

    def fill(self) -> None:
        for label, value in self._fields.items():
            self._enter(form_fields.find_field(self.controls(), label), label, value)

    def submit(self) -> None:
        controls = self.controls()
        button = form_fields.choose_button(controls, self._button)
        if not button or (button.type in ("submit", "image") and not button.novalidate):
            form_fields.require_valid(controls)
        typed = [field for field in controls if field.type not in _NOT_TYPED and field.shown]
        if button:
            self._element(button).click()
        elif len(typed) == 1:
            self._element(typed[0]).press("Enter")
        else:
            hint = "If a script submits it, name the button with button=."
            raise FormError(Code.FORM_BUTTON, "The form has no submit button.", hint)

    def _enter(self, found: list[Control], label: str, value: object) -> None:
        field = found[0]
        values = list(value) if isinstance(value, list | tuple | set) else [value]
        if field.type == "hidden":
            if str(value) not in (one.value for one in found):
                message = f"The field {label!r} is hidden, so a visitor cannot change its value."
                hint = "Remove it from `fields`. The browser submits its value anyway."
                raise FormError(Code.FORM_FIELD_HIDDEN, message, hint)
            return
        takes_many = field.multiple or field.type == "checkbox"
        if None in values or (len(values) != 1 and not takes_many):
            raise FormError(Code.FORM_CONSTRAINT, f"The field {label!r} takes exactly one value.")
        if field.type in CHECKABLE:
            self._set_checked(found, label, values)
            return
        form_fields.require_editable(field, label)
        if isinstance(value, bool):
            raise FormError(Code.FORM_CONSTRAINT, f"The field {label!r} is not a checkbox.")
        if field.type == "select":
            indexes = form_fields.choose_options(field.options, list(map(str, values)), label)
            self._element(field).select_option(index=indexes)
        elif field.type == "file":
            self._upload(field, label, [Path(str(one)) for one in values])
        else:
            self._type(field, label, ",".join(_as_typed(one, field.type) for one in values))

    def _set_checked(self, group: list[Control], label: str, values: list[object]) -> None:
        if len(group) == len(values) == 1 and isinstance(values[0], bool):
            form_fields.require_editable(group[0], label)
            chosen = [0] if values[0] else []
        elif not group[0].is_in_group(label):
            raise FormError(Code.FORM_CONSTRAINT, f"The field {label!r} takes True or False.")
        else:
            form_fields.require_editable(min(group, key=lambda one: one.disabled), label)
            options = [Option(label=one.label, disabled=one.disabled) for one in group]
            chosen = form_fields.choose_options(options, list(map(str, values)), label)
        for index, field in enumerate(group):
            if field.checked == (index in chosen) or (field.checked and field.disabled):
                continue
            if field.type == "checkbox" or index in chosen:
                self._element(field, "clickTarget").set_checked(index in chosen)
            elif not chosen:
                message = f"The radio button {label!r} is cleared only by choosing another."
                raise FormError(Code.FORM_CONSTRAINT, message)

    def _upload(self, field: Control, label: str, files: list[Path]) -> None:
        for file in files:
            if not file.exists():
                message = f"For {label!r}, there is no file {file}."
                hint = "Give the path of a file that exists."
                raise FormError(Code.FORM_CONSTRAINT, message, hint)
        self._element(field).set_input_files(files)

    def _type(self, field: Control, label: str, text: str) -> None:
        form_fields.require_typable(field, text, label)
        accepted = self._call("acceptedValue", [field.number, text])
        if accepted is None:
            message = f"The {field.type} field {label!r} cannot hold {text!r}."
            raise FormError(Code.FORM_CONSTRAINT, message)
        element = self._element(field)
        element.fill(accepted)
        # The `change` event fires only when the field loses the focus.
        element.evaluate("element => element.blur()")

    def _all_controls(self) -> list[Control]:
        return [Control.model_validate(control) for control in self._call("controls")]

    def _call(self, method: str, argument: object = None) -> Any:
        source = "(form, [method, argument]) => form[method](argument)"
        return self._reader.evaluate(source, [method, argument])

    def _element(self, control: Control, method: str = "element") -> ElementHandle:
        source = "(form, [method, number]) => form[method](number)"
        element = self._reader.evaluate_handle(source, [method, control.number]).as_element()
        assert element
        return element


def _as_typed(value: object, field_type: str) -> str:
    if isinstance(value, datetime) and field_type == "date":
        return value.date().isoformat()
    if isinstance(value, datetime | time):
        precision = "seconds" if value.second else "minutes"
        return value.replace(tzinfo=None).isoformat(timespec=precision)
    if isinstance(value, date) and field_type == "month":
        return f"{value:%Y-%m}"
    return str(value)
