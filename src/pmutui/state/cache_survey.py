"""What the cache meter measured, and the geometry that follows from that alone."""

from collections.abc import Sequence
from dataclasses import dataclass

from pmutui.arm.caches import Cache
from pmutui.text import byte_size

# A miss ratio under this is a range that fits.
_FITS = 0.2


@dataclass(frozen=True)
class CacheReading:
    """Counts are None where the board has no such event, and `note` then says why."""

    range: int
    stride: int
    reads: int
    accesses: int | None = None
    l1_misses: int | None = None
    l2_misses: int | None = None
    note: str = ""

    @property
    def l2_hits(self) -> int | None:
        if self.l1_misses is None or self.l2_misses is None:
            return None
        return max(self.l1_misses - self.l2_misses, 0)


@dataclass(frozen=True)
class SweepPoint:
    """All are for one read."""

    range: int
    l1_misses: float
    l2_misses: float | None
    cycles: float


@dataclass(frozen=True)
class Inferred:
    name: str
    size: int
    ways: int | None
    line: int | None


@dataclass(frozen=True)
class CacheSweep:
    points: tuple[SweepPoint, ...] = ()
    inferred: tuple[Inferred, ...] = ()
    remarks: tuple[str, ...] = ()


def last_that_fits(trials: Sequence[tuple[int, float]]) -> int | None:
    """Of sizes in rising order with their miss ratios. None if all fit, or none does."""
    fitting = [size for size, ratio in trials if ratio < _FITS]
    return fitting[-1] if fitting and fitting[-1] != trials[-1][0] else None


def disagreements(inferred: Sequence[Inferred], claimed: Sequence[Cache], most: int) -> list[str]:
    measured, remarks = {found.name: found for found in inferred}, []
    for name in ("L1D", "L2"):
        found, cache = measured.get(name), next((c for c in claimed if c.name == name), None)
        if found and not cache:
            remarks.append(f"{name} was measured, but the registers hide it")
        elif cache and not found and cache.size >= most:
            remarks.append(f"{name} is larger than the sweep's range")
        elif cache and not found:
            remarks.append(f"{name} is in the registers, but no step shows it: is it disabled?")
        elif cache and found:
            sides = {
                "size": (byte_size(found.size), byte_size(cache.size)),
                "ways": (found.ways, cache.ways),
                "line": (found.line, cache.line),
            }
            remarks += [
                f"{name} {what} measures {seen}, but the registers say {said}"
                for what, (seen, said) in sides.items()
                if seen not in (None, said)
            ]
    return remarks
