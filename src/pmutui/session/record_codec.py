"""Records as JSON values, by their fields' names. A field that is added later needs a default."""

import base64
import dataclasses
import functools
import types
import typing
from collections.abc import Callable, Mapping
from enum import Enum
from typing import Any

from pmutui.arm import cores
from pmutui.arm.cores import Core
from pmutui.program.elf import Program
from pmutui.state import records
from pmutui.state.measurement import Measurement
from pmutui.state.records import Record

KINDS: dict[str, type] = {kind.__name__: kind for kind in typing.get_args(Record)}
_PLAIN = (int, float, str, bool, types.NoneType)
_NUMBER_LISTS = ("pcs", "counts", "accesses")


def encode(value: Any, program_number: Callable[[Program], int]) -> Any:
    if isinstance(value, _PLAIN):
        return value
    if isinstance(value, Program):
        return program_number(value)
    if isinstance(value, Core):
        return [value.name, value.part]
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, range):
        return [value.start, value.stop]
    if isinstance(value, Mapping):
        return [encode(pair, program_number) for pair in value.items()]
    if not dataclasses.is_dataclass(value):
        return [encode(item, program_number) for item in value]
    kind: type = type(value)
    is_batch = kind is records.Samples
    return {
        name: part if is_batch and name in _NUMBER_LISTS else encode(part, program_number)
        for name in _hints(kind)
        for part in [getattr(value, name)]
    }


@functools.cache
def _hints(kind: Any) -> dict[str, Any]:
    hints = typing.get_type_hints(kind, localns={"Measurement": Measurement})
    return {name: hint for name, hint in hints.items() if not name.startswith("_")}


def decode(kind: Any, value: Any, programs: Mapping[int, Program]) -> Any:
    """Raises ValueError, TypeError or LookupError for a value that is not of that kind."""
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        return (
            None if value is None and types.NoneType in parts else decode(parts[0], value, programs)
        )
    if kind in _PLAIN or origin is typing.Literal:
        return value if origin else kind(value)
    if origin is tuple and parts[-1] is not Ellipsis:
        return tuple(decode(*pair, programs) for pair in zip(parts, value, strict=True))
    if origin and issubclass(origin, Mapping):
        return {decode(parts[0], k, programs): decode(parts[1], v, programs) for k, v in value}
    if origin:
        items = (
            map(int, value) if parts[0] is int else (decode(parts[0], v, programs) for v in value)
        )
        return origin(items) if origin in (list, frozenset) else tuple(items)
    if kind is Program:
        return programs[value]
    if kind is Core:
        if value[0] == cores.X86_64.name:
            return cores.X86_64
        return cores.by_name(value[0]) if value[1] else cores.unknown(str(value[0]))
    if kind is bytes:
        return base64.b64decode(value)
    if issubclass(kind, Enum):
        return kind(value)
    if kind is range or issubclass(kind, tuple):
        return kind(*value)
    known = _hints(kind)
    return kind(**{n: decode(known[n], part, programs) for n, part in value.items() if n in known})
