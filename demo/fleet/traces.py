"""OTLP trace exports in JSON, reduced to which service called which."""

from collections import Counter

from pydantic import BaseModel, ValidationError
from pydantic.alias_generators import to_camel

from fleet.errors import BadInput


class _Message(BaseModel, alias_generator=to_camel):
    pass


class _Value(_Message):
    string_value: str = ""


class _Attribute(_Message):
    key: str
    value: _Value


class _Resource(_Message):
    attributes: list[_Attribute] = []


class _Span(_Message):
    trace_id: str
    span_id: str
    parent_span_id: str = ""


class _ScopeSpans(_Message):
    spans: list[_Span] = []


class _ResourceSpans(_Message):
    resource: _Resource = _Resource()
    scope_spans: list[_ScopeSpans] = []

    @property
    def service(self) -> str:
        values = {each.key: each.value.string_value for each in self.resource.attributes}
        return values.get("service.name", "unknown_service")


class _Export(_Message):
    resource_spans: list[_ResourceSpans]


def count_calls(text: str) -> Counter[tuple[str, str]]:
    """Count, for each (caller, callee), the spans whose parent is in another service."""
    try:
        export = _Export.model_validate_json(text)
    except ValidationError as error:
        raise BadInput.explaining("an OTLP trace export", error) from error
    spans = [
        (resource.service, span)
        for resource in export.resource_spans
        for scope in resource.scope_spans
        for span in scope.spans
    ]
    owners = {(span.trace_id, span.span_id): service for service, span in spans}
    return Counter(
        (caller, service)
        for service, span in spans
        if (caller := owners.get((span.trace_id, span.parent_span_id), service)) != service
    )
