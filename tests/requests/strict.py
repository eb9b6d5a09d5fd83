"""Holds JSON to an SDK's types. The SDKs themselves don't check at run time, or let unknown fields pass."""

import json
import re
from collections.abc import Iterable, Mapping
from functools import cache
from types import UnionType
from typing import (
    Annotated,
    Any,
    Literal,
    NotRequired,
    Required,
    Union,
    get_args,
    get_origin,
)

from pydantic import BaseModel
from typing_extensions import get_type_hints, is_typeddict


class Mismatch(AssertionError):
    """Where a value departs from its type, and how."""

    def __init__(self, path: str, problem: str) -> None:
        super().__init__(f"{path}: {problem}")
        self.depth = path.count(".") + path.count("[")


def check(value: Any, kind: Any, path: str = "body") -> None:
    """Raises `Mismatch` unless the value is a `kind`: a TypedDict, a pydantic model, or a type built from those."""
    kind = getattr(kind, "__value__", kind)
    origin = get_origin(kind)
    arguments = get_args(kind)
    if kind in (Any, object):
        return
    if origin in (Annotated, Required, NotRequired):
        check(value, arguments[0], path)
    elif origin in (Union, UnionType):
        check_any(value, arguments, path)
    elif origin is Literal:
        require(any(value == it and type(value) is type(it) for it in arguments), path, f"{value!r} not in {arguments}")
    elif is_typeddict(kind):
        check_fields(value, kind, path)
    elif isinstance(origin, type) and issubclass(origin, Mapping):
        require(isinstance(value, dict), path, "not an object")
        for name, item in value.items():
            check(item, arguments[1], f"{path}.{name}")
    elif isinstance(origin, type) and (issubclass(origin, Iterable) or origin.__name__ == "SequenceNotStr"):
        require(isinstance(value, list), path, "not a list")
        for position, item in enumerate(value):
            check(item, arguments[0], f"{path}[{position}]")
    elif isinstance(kind, type) and issubclass(kind, BaseModel):
        try:
            kind.model_validate_json(json.dumps(value), strict=True, extra="forbid")
        except ValueError as error:
            raise Mismatch(path, str(error)) from None
    else:
        require(type(value) is kind or (kind is float and type(value) is int), path, f"{value!r:.60} is no {kind}")


def check_any(value: Any, kinds: tuple[Any, ...], path: str) -> None:
    mismatches = []
    for kind in [kind for kind in kinds if is_tagged(kind, value)] or kinds:
        try:
            return check(value, kind, path)
        except Mismatch as mismatch:
            mismatches.append(mismatch)
    raise max(mismatches, key=lambda mismatch: mismatch.depth)


def is_tagged(kind: Any, value: Any) -> bool:
    """Whether the value's `type` allows this member of a union. The mismatches of other members would mislead."""
    if not (is_typeddict(kind) and isinstance(value, dict) and "type" in value):
        return True
    try:
        check(value["type"], fields_of(kind).get("type", Any))
    except Mismatch:
        return False
    return True


def check_fields(value: Any, kind: Any, path: str) -> None:
    require(isinstance(value, dict), path, "not an object")
    fields = fields_of(kind)
    required = {name for name, field in fields.items() if get_origin(field) is Required} | kind.__required_keys__
    require(value.keys() <= fields.keys(), path, f"{kind.__name__} has no {value.keys() - fields.keys()}")
    require(required <= value.keys(), path, f"{kind.__name__} needs {required - value.keys()}")
    for name, item in value.items():
        check(item, fields[name], f"{path}.{name}")


@cache
def fields_of(kind: Any) -> dict[str, Any]:
    return get_type_hints(kind, include_extras=True)


def check_texts(value: Any, shape: Any, path: str = "body") -> None:
    """Holds a value to the enums, patterns and upper limits of a shape, which botocore leaves to the service."""
    limits = shape.metadata
    if shape.type_name == "structure" and not shape.is_document_type:
        for name, item in value.items():
            check_texts(item, shape.members[name], f"{path}.{name}")
    elif shape.type_name == "list":
        for position, item in enumerate(value):
            check_texts(item, shape.member, f"{path}[{position}]")
    elif shape.type_name == "string":
        require(value in (shape.enum or [value]), path, f"{value!r:.60} not in {shape.enum}")
        require(bool(re.fullmatch(limits.get("pattern", "(?s).*"), value)), path, f"{value!r:.60} is no {shape.name}")
        require(len(value) <= limits.get("max", len(value)), path, f"too long for {shape.name}")
    elif shape.type_name == "float":
        require(value <= limits["max"], path, f"above {limits['max']}")


def require(condition: bool, path: str, problem: str) -> None:
    if not condition:
        raise Mismatch(path, problem)
