"""Names and source lines for a program's addresses."""

import bisect
import contextlib
import io
import itertools
import re
from dataclasses import dataclass

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from pmutui.errors import InputError
from pmutui.text import one_line, suggestion


@dataclass(frozen=True, order=True)
class Symbol:
    address: int
    size: int
    name: str
    thumb: bool = False
    indirect: bool = False


def readable(name: str) -> str:
    """The qualified name in a C++ symbol, without its types. Other names are left alone."""
    match = re.match(r"_Z(N[KV]?)?L?(St)?(?=\d)", name)
    if not match:
        return name
    parts, position = ["std"] if match[2] else [], match.end()
    while length := re.match(r"L?(\d+)", name[position:]):
        position += length.end() + int(length[1])
        parts.append(name[position - int(length[1]) : position])
        if not match[1]:
            break
    if match[1] and not re.match(r"E|B\d", name[position:]):
        return name
    clone = name[name.index(".") :] if "." in name else ""
    return "::".join(part for part in parts if not part.startswith("_GLOBAL__N")) + clone


class Symbols:
    """Symbols and DWARF are optional, so damage to them only costs names."""

    def __init__(self, program: str, file: bytes, bias: int) -> None:
        self._program, self._bias = program, bias
        self._elf = ELFFile(io.BytesIO(file))
        self.functions: list[Symbol] = []
        self.objects: list[Symbol] = []
        with contextlib.suppress(Exception):
            self._read_tables()
        # Of several names for one address, the one without underscores is found.
        self.functions.sort(key=lambda s: (s.address, s.size, not s.name.startswith("_")))
        self.objects.sort()

    def _read_tables(self) -> None:
        for table in self._elf.iter_sections("SHT_SYMTAB"):
            assert isinstance(table, SymbolTableSection)
            for entry in table.iter_symbols():
                kind, value = entry["st_info"]["type"], entry["st_value"] + self._bias
                name, size = one_line(entry.name), entry["st_size"]
                if not name or name[0] == "$" or not isinstance(entry["st_shndx"], int):
                    continue
                if kind == "STT_OBJECT":
                    self.objects.append(Symbol(value, size, name))
                elif kind in ("STT_FUNC", "STT_LOOS") or self._is_label(kind, entry["st_shndx"]):
                    indirect = kind == "STT_LOOS"
                    self.functions.append(Symbol(value & ~1, size, name, bool(value & 1), indirect))

    def _is_label(self, kind: str, section: int) -> bool:
        executable = 4
        return kind == "STT_NOTYPE" and bool(
            self._elf.get_section(section)["sh_flags"] & executable
        )

    def function_at(self, address: int) -> Symbol | None:
        index = bisect.bisect_right(self.functions, address, key=lambda symbol: symbol.address)
        nearby = self.functions[max(index - 8, 0) : index][::-1]
        sized = (symbol for symbol in nearby if address < symbol.address + symbol.size)
        return next(sized, nearby[0] if nearby and not nearby[0].size else None)

    def describe(self, address: int) -> str:
        symbol = self.function_at(address)
        if not symbol:
            return f"{address:#x}"
        offset = address - symbol.address
        return readable(symbol.name) + (f"+{offset:#x}" if offset else "")

    def function(self, name: str) -> Symbol:
        found = [symbol for symbol in self.functions if symbol.name == name]
        found = found or [symbol for symbol in self.functions if readable(symbol.name) == name]
        # GCC renames a function that it has specialised.
        clone = re.compile(rf"{re.escape(name)}(\.(constprop|isra|lto_priv)\.\d+)+")
        found = found or [s for s in self.functions if clone.fullmatch(readable(s.name))]
        if not self.functions:
            raise InputError(f"{self._program} is stripped, so '{name}' cannot be found in it.")
        if not found:
            near = suggestion(name, (readable(symbol.name) for symbol in self.functions))
            raise InputError(
                f"{self._program} has no function '{name}'.{near} If the compiler inlined it, "
                "mark it __attribute__((noinline)) or use pmu_begin and pmu_end."
            )
        if len({symbol.address for symbol in found}) > 1:
            names = ", ".join(symbol.name for symbol in found[:8])
            raise InputError(f"{self._program} has several functions named '{name}': {names}.")
        if found[0].indirect:
            variants = [s.name for s in self.functions if s.name.startswith(f"__{name}_")]
            raise InputError(
                f"'{name}' only picks an implementation when {self._program} starts. "
                f"Name one of those: {', '.join(variants[:8])}."
            )
        return found[0]

    def source_line(self, address: int) -> str | None:
        with contextlib.suppress(Exception):
            return self._find_line(address - self._bias)
        return None

    def _find_line(self, address: int) -> str | None:
        dwarf = self._elf.get_dwarf_info()
        ranges = dwarf.get_aranges()
        offset = ranges.cu_offset_at_addr(address) if ranges and ranges.entries else None
        for unit in dwarf.iter_CUs() if offset is None else [dwarf.get_CU_at(offset)]:
            lines = dwarf.line_program_for_CU(unit)
            if lines is None:
                continue
            states = [entry.state for entry in lines.get_entries() if entry.state]
            for state, following in itertools.pairwise(states):
                if not state.end_sequence and state.address <= address < following.address:
                    file = lines["file_entry"][state.file - (lines["version"] < 5)]
                    return f"{one_line(file.name.decode(errors='replace'))}:{state.line}"
        return None
