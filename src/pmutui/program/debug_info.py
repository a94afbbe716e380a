"""Source lines and struct layouts from DWARF. It is optional, so damage only costs names."""

import bisect
import contextlib
import functools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any, TypeAlias

from pmutui.program import elftools
from pmutui.text import one_line

# pyelftools' units and entries, which it gives no useful types.
Unit: TypeAlias = Any
Entry: TypeAlias = Any

_WRAPPERS = ("typedef", "const_type", "volatile_type", "restrict_type", "atomic_type")
_SCOPES = ("DW_TAG_subprogram", "DW_TAG_lexical_block", "DW_TAG_inlined_subroutine")
_STRUCTS = ("DW_TAG_structure_type", "DW_TAG_class_type")
_DEEPEST_TYPE = 32


@dataclass(frozen=True, order=True)
class SourceLine:
    path: str
    number: int

    def __str__(self) -> str:
        return f"{PurePosixPath(self.path).name}:{self.number}"


@dataclass(frozen=True)
class Member:
    name: str
    offset: int
    size: int


@dataclass(frozen=True)
class Struct:
    name: str
    size: int
    members: tuple[Member, ...]

    def member_at(self, offset: int) -> Member | None:
        return next((m for m in self.members if m.offset <= offset < m.offset + m.size), None)


def _text(value: bytes) -> str:
    return one_line(value.decode(errors="replace"))


def _value(entry: Entry, name: str) -> Any:
    return getattr(entry.attributes.get(f"DW_AT_{name}"), "value", None)


def _type_of(entry: Entry) -> tuple[Entry | None, str]:
    """The type under its qualifiers, and the last typedef on the way."""
    alias = ""
    for _ in range(_DEEPEST_TYPE):
        links = ("DW_AT_type", "DW_AT_abstract_origin", "DW_AT_specification")
        if not (link := next((name for name in links if name in entry.attributes), None)):
            break
        entry = entry.get_DIE_from_attribute(link)
        if link == "DW_AT_type" and entry.tag.removeprefix("DW_TAG_") not in _WRAPPERS:
            return entry, alias
        alias = _text(_value(entry, "name")) if entry.tag == "DW_TAG_typedef" else alias
    return None, ""


def _size_of(kind: Entry | None) -> int:
    if kind is None or kind.tag != "DW_TAG_array_type":
        return 0 if kind is None else _value(kind, "byte_size") or kind.cu["address_size"]
    size = _size_of(_type_of(kind)[0])
    for bounds in kind.iter_children():
        last = _value(bounds, "upper_bound")
        size *= _value(bounds, "count") or (last + 1 if isinstance(last, int) else 0)
    return size


def _struct_in(holder: Entry) -> Struct | None:
    """The struct that is its type, or the elements of its array."""
    kind, alias = _type_of(holder)
    while kind is not None and kind.tag == "DW_TAG_array_type":
        kind, alias = _type_of(kind)
    if kind is None or kind.tag not in _STRUCTS or not _value(kind, "byte_size"):
        return None
    members = []
    for child in kind.iter_children():
        offset, bits = _value(child, "data_member_location"), _value(child, "data_bit_offset")
        if isinstance(offset, int) or bits is not None:
            part, _ = _type_of(child)
            name = _text(_value(child, "name") or _value(part, "name") or b"(unnamed)")
            size = -(-(_value(child, "bit_size") or 0) // 8) or _size_of(part)
            members.append(Member(name, offset if bits is None else bits // 8, size))
    name = _text(_value(kind, "name") or b"") or alias or "(unnamed)"
    return Struct(name, _value(kind, "byte_size"), tuple(members))


def _variables(scope: Entry) -> Iterator[Entry]:
    for child in scope.iter_children():
        if child.tag in (*_SCOPES, "DW_TAG_namespace"):
            yield from _variables(child)
        elif "DW_AT_location" in child.attributes:
            yield child


class DebugInfo:
    def __init__(self, file: bytes, bias: int) -> None:
        self._file, self._bias = file, bias
        self.line_at = functools.cache(self._line_at)
        self.global_struct = functools.cache(self._global_struct)
        self.pointers_at = functools.cache(self._pointers_at)
        self._line_table = functools.cache(self._read_line_table)
        self._statics = functools.cache(self._read_statics)

    @functools.cached_property
    def _dwarf(self) -> Any:
        return elftools.read(self._file).get_dwarf_info()

    @functools.cached_property
    def _ranges(self) -> Any:
        return self._dwarf.get_aranges()

    def _units(self, address: int) -> list[Unit]:
        """Only the one that holds the address, where the file has an index."""
        indexed = self._ranges and self._ranges.entries
        offset = self._ranges.cu_offset_at_addr(address) if indexed else None
        return list(self._dwarf.iter_CUs()) if offset is None else [self._dwarf.get_CU_at(offset)]

    def _read_line_table(self, unit: Unit) -> tuple[list[int], list[SourceLine | None]]:
        program = self._dwarf.line_program_for_CU(unit)
        if program is None:
            return [], []
        first = program["version"] < 5
        folder = PurePosixPath(_text(_value(unit.get_top_DIE(), "comp_dir") or b""))
        folders = [folder] * first + [folder / _text(f) for f in program["include_directory"]]
        files = [str(folders[f.dir_index] / _text(f.name)) for f in program["file_entry"]]
        states = [entry.state for entry in program.get_entries() if entry.state]
        states.sort(key=lambda state: (state.address, not state.end_sequence))
        return [state.address for state in states], [
            SourceLine(files[s.file - first], s.line) if s.line and not s.end_sequence else None
            for s in states
        ]

    def _line_at(self, address: int) -> SourceLine | None:
        with contextlib.suppress(Exception):
            for unit in self._units(address - self._bias):
                addresses, lines = self._line_table(unit)
                index = bisect.bisect_right(addresses, address - self._bias)
                if index and lines[index - 1]:
                    return lines[index - 1]
        return None

    def _operations(self, variable: Entry, address: int = -1) -> list[Any]:
        from elftools.dwarf.dwarf_expr import DWARFExprParser
        from elftools.dwarf.locationlists import LocationEntry, LocationExpr, LocationParser

        unit, attribute = variable.cu, variable.attributes["DW_AT_location"]
        places = LocationParser(self._dwarf.location_lists()).parse_from_attribute(
            attribute, unit["version"], variable
        )
        expression = places.loc_expr if isinstance(places, LocationExpr) else []
        base = _value(unit.get_top_DIE(), "low_pc") or 0
        for place in places if isinstance(places, list) else ():
            base = getattr(place, "base_address", base)
            if isinstance(place, LocationEntry):
                start = 0 if place.is_absolute else base
                if start + place.begin_offset <= address < start + place.end_offset:
                    expression = place.loc_expr
        return list(DWARFExprParser(unit.structs).parse_expr(expression))

    def _read_statics(self, unit: Unit) -> dict[int, Entry]:
        found = {}
        for variable in _variables(unit.get_top_DIE()):
            if variable.attributes["DW_AT_location"].form == "DW_FORM_exprloc":
                match [(step.op_name, *step.args) for step in self._operations(variable)]:
                    case [("DW_OP_addr", address)]:
                        found[address] = variable
                    case [("DW_OP_addrx", index)]:
                        found[self._dwarf.get_addr(unit, index)] = variable
        return found

    def _global_struct(self, start: int) -> Struct | None:
        """What the variable at this address is, or is an array of."""
        with contextlib.suppress(Exception):
            for unit in self._dwarf.iter_CUs():
                if variable := self._statics(unit).get(start - self._bias):
                    return _struct_in(variable)
        return None

    def _pointers_at(self, pc: int, function: int) -> dict[int, tuple[Struct, int]]:
        """By register: the struct that a variable in it points to, and how far past it that is."""
        found = {}
        with contextlib.suppress(Exception):
            for variable in self._variables_of(function - self._bias):
                kind, _ = _type_of(variable)
                is_pointer = kind is not None and kind.tag.endswith(("pointer_type", "ence_type"))
                if not is_pointer or not (struct := _struct_in(kind)):
                    continue
                match [(s.op_name, *s.args) for s in self._operations(variable, pc - self._bias)]:
                    case [(name,)] if name.startswith("DW_OP_reg"):
                        found[int(name.removeprefix("DW_OP_reg"))] = struct, 0
                    case [(name, offset), ("DW_OP_stack_value",)] if name.startswith("DW_OP_breg"):
                        found[int(name.removeprefix("DW_OP_breg"))] = struct, offset
        return found

    def _variables_of(self, function: int) -> Iterator[Entry]:
        for unit in self._units(function):
            for entry in unit.iter_DIEs():
                if entry.tag == "DW_TAG_subprogram" and _value(entry, "low_pc") in (
                    function,
                    function + 1,
                ):
                    yield from _variables(entry)
