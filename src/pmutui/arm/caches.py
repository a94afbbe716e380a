"""Cache geometry from the ID registers, in all three of their layouts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

CacheType = Literal["data", "instruction", "unified"]

_CLIDR_TYPES: dict[int, tuple[CacheType, ...]] = {
    1: ("instruction",),
    2: ("data",),
    3: ("data", "instruction"),
    4: ("unified",),
}


@dataclass(frozen=True)
class Cache:
    level: int
    type: CacheType
    size: int
    ways: int
    line: int

    @property
    def sets(self) -> int:
        return self.size // (self.ways * self.line)

    @property
    def name(self) -> str:
        return f"L{self.level}{'' if self.type == 'unified' else self.type[0].upper()}"


def decode(ctr: int, clidr: int, ccsidrs: Sequence[int], ccidx: bool) -> tuple[Cache, ...]:
    """`ccsidrs` is indexed as CSSELR is: by level, with the instruction side second."""
    if not ctr >> 31 & 1:
        return _from_armv6_ctr(ctr)
    caches = []
    for level in range(7):
        types = _CLIDR_TYPES.get(clidr >> 3 * level & 7)
        if not types:
            break
        for kind in types:
            register = ccsidrs[2 * level + (kind == "instruction")]
            if ccidx:
                ways, sets = (register >> 3 & 0x1FFFFF) + 1, (register >> 32 & 0xFFFFFF) + 1
            else:
                ways, sets = (register >> 3 & 0x3FF) + 1, (register >> 13 & 0x7FFF) + 1
            line = 16 << (register & 7)
            caches.append(Cache(level + 1, kind, sets * ways * line, ways, line))
    return tuple(caches)


def _from_armv6_ctr(ctr: int) -> tuple[Cache, ...]:
    sides: dict[CacheType, int] = {"unified": ctr >> 12}
    if ctr >> 24 & 1:
        sides = {"data": ctr >> 12, "instruction": ctr}
    caches = []
    for kind, bits in sides.items():
        halves = 3 if bits & 4 else 2
        absent = halves == 3 and not bits >> 3 & 7
        if not absent:
            size, ways = halves * 256 << (bits >> 6 & 15), (halves << (bits >> 3 & 7)) // 2
            caches.append(Cache(1, kind, size, ways, 8 << (bits & 3)))
    return tuple(caches)


def decode_pl310(auxiliary_control: int) -> Cache:
    ways = 16 if auxiliary_control >> 16 & 1 else 8
    return Cache(2, "unified", ways * (8192 << (auxiliary_control >> 17 & 7)), ways, 32)
