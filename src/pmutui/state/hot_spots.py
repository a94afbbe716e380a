"""Where one event's samples fell: in the code, and in the data."""

from array import array
from collections import Counter, deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from pmutui.program.accesses import DataAccess
from pmutui.program.address_space import AddressSpace
from pmutui.program.debug_info import Struct
from pmutui.state.records import Samples

RANKINGS = ("function", "line", "data", "field", "set")
HEAT_COLUMNS = 200
_HEAT_PCS = 64
_BATCHES_PER_COLUMN = 3

Key = TypeVar("Key", bound=Hashable)
# Addresses, and the samples at each.
HeatColumn = tuple[Sequence[int], Sequence[int]]


@dataclass(frozen=True)
class Row:
    name: str
    samples: int
    # Of all the events that were sampled. It allows for a period that changed.
    share: float
    pc: int | None = None


class _Weighed(dict[Key, list[int]]):
    """Samples, and the events that they stand for."""

    def add(self, key: Key, samples: int, events: int) -> None:
        entry = self.setdefault(key, [0, 0])
        entry[0] += samples
        entry[1] += events


class HotSpots:
    def __init__(self, event: str, space: AddressSpace) -> None:
        self.event, self.space = event, space
        self.samples = self.events = self.polled = self.period = self.inferred = 0
        self.is_exact = self.has_data = False
        self.by_pc: _Weighed[int] = _Weighed()
        self.structs: dict[str, Struct] = {}
        self.heat: deque[HeatColumn] = deque(maxlen=HEAT_COLUMNS)
        self._warming: Counter[int] = Counter()
        self._data: dict[str, _Weighed[str]] = {name: _Weighed() for name in RANKINGS[2:]}
        self._cache = space.cache_of(event)
        self._names: dict[str, dict[int, str]] = {"function": {}, "line": {}}
        self._batches = 0

    def add(self, batch: Samples) -> None:
        self.period, self.is_exact = batch.period, bool(batch.counts)
        self.has_data |= bool(batch.accesses)
        # Where the access is known, it is a better place than the late PC.
        accesses = batch.accesses or (None,) * len(batch.pcs)
        pcs: Counter[int] = Counter() if batch.accesses or batch.counts else Counter(batch.pcs)
        if not pcs:
            for pc, access, count in zip(
                batch.pcs, accesses, batch.counts or [1] * len(accesses), strict=True
            ):
                pcs[access.pc if access else pc] += count
                if access:
                    self._add_access(access, count, count * batch.period)
        for pc, count in pcs.items():
            self.by_pc.add(pc, count, count * batch.period)
        self.samples += pcs.total()
        self.events += pcs.total() * batch.period
        self.polled += pcs.total() * batch.polled
        if pcs:
            self._add_heat(pcs)

    def _add_heat(self, pcs: Counter[int]) -> None:
        self._warming.update(pcs)
        self._batches += 1
        if self._batches % _BATCHES_PER_COLUMN == 1:
            hottest, counts = zip(*self._warming.most_common(_HEAT_PCS), strict=True)
            self.heat.append((array("Q", hottest), array("Q", counts)))
            self._warming.clear()

    def _add_access(self, access: DataAccess, samples: int, events: int) -> None:
        if field := self.space.field_at(access.pc, access.address):
            self.structs[field[0].name] = field[0]
            self._data["field"].add(f"{field[0].name}.{field[1].name}", samples, events)
        if access.next_link is not None:
            self._data["data"].add(self.space.data_name(access.next_link), samples, events)
            self.inferred += samples
        if access.address is not None:
            self._data["data"].add(self.space.data_name(access.address), samples, events)
            if cache := self._cache:
                index = self.space.physical(access.address) // cache.line % cache.sets
                self._data["set"].add(f"{cache.name} set {index}", samples, events)

    def _namer(self, ranking: str) -> Callable[[int], str]:
        program = self.space.program
        if ranking == "function":
            return program.symbols.function_name
        return lambda pc: str(program.debug.line_at(pc) or program.symbols.describe(pc))

    def rows(self, ranking: str) -> list[Row]:
        """Largest first. Rankings of data leave out the samples that were not resolved."""
        found, places = self._data.get(ranking), {}
        if found is None:
            found, names, namer = _Weighed(), self._names[ranking], self._namer(ranking)
            for pc, (samples, events) in self.by_pc.items():
                name = names.get(pc) or names.setdefault(pc, namer(pc))
                found.add(name, samples, events)
                places[name] = pc
        rows = [
            Row(name, samples, events / self.events, places.get(name))
            for name, (samples, events) in found.items()
        ]
        return sorted(rows, key=lambda row: (-row.share, row.name))

    def resolved_share(self, ranking: str) -> float:
        if ranking not in self._data or not self.samples:
            return 1
        named = sum(samples for samples, _ in self._data[ranking].values())
        return (named - self.inferred * (ranking == "data")) / self.samples
