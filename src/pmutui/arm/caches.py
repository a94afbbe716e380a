"""Cache geometry from the ID registers, in all three of their layouts."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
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
    policy: str = field(default="", compare=False)
    enabled: bool = field(default=True, compare=False)

    @property
    def sets(self) -> int:
        return self.size // (self.ways * self.line)

    @property
    def name(self) -> str:
        return f"L{self.level}{'' if self.type == 'unified' else self.type[0].upper()}"


def decode(
    ctr: int, clidr: int, ccsidrs: Sequence[int], ccidx: bool, sctlr: int = -1
) -> tuple[Cache, ...]:
    """`ccsidrs` is indexed as CSSELR is: by level, with the instruction side second."""
    found = _from_clidr(ctr, clidr, ccsidrs, ccidx) if ctr >> 31 & 1 else _from_armv6_ctr(ctr)
    return tuple(
        replace(cache, enabled=bool(sctlr >> (12 if cache.type == "instruction" else 2) & 1))
        for cache in found
    )


def _policy(kind: CacheType, ctr: int, ccsidr: int) -> str:
    if kind == "instruction":
        return ("", "VIVT", "VIPT", "PIPT")[ctr >> 14 & 3]
    return "write-back" if ccsidr >> 30 & 1 else "write-through" if ccsidr >> 31 & 1 else ""


def _from_clidr(ctr: int, clidr: int, ccsidrs: Sequence[int], ccidx: bool) -> tuple[Cache, ...]:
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
            policy = _policy(kind, ctr, 0 if ccidx else register)
            caches.append(Cache(level + 1, kind, sets * ways * line, ways, line, policy))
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
    return Cache(2, "unified", ways * (8192 << (auxiliary_control >> 17 & 7)), ways, 32, "PL310")


def encode_pl310(cache: Cache) -> int:
    """The nearest that the register can say."""
    ways = 16 if cache.ways > 8 else 8
    return (ways == 16) << 16 | min(max((cache.size // ways >> 14).bit_length(), 1), 6) << 17


def encode(caches: Sequence[Cache], is_armv6: bool, is_outer: bool) -> tuple[int, int]:
    """CTR and CLIDR. ARMv6 can describe only level 1, and only to the nearest power of two."""
    data, code = (next(c for c in caches if c.name == name) for name in ("L1D", "L1I"))

    def log(number: int) -> int:
        return number.bit_length() - 1

    def side(cache: Cache) -> int:
        size = min(max(log(cache.size) - 9, 0), 15)
        return size << 6 | min(log(cache.ways), 7) << 3 | min(log(cache.line) - 3, 3)

    if is_armv6:
        return 0x1D000000 | side(data) << 12 | side(code), 0
    has_second = len(caches) > 2 and not is_outer
    return 0x84448000 & ~0xF0000 | log(data.line) - 2 << 16 | log(
        code.line
    ) - 2, 3 | has_second << 5
