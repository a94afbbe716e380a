"""Which board stands apart from the boards that are like it."""

import statistics
from collections.abc import Hashable, Iterable, Sequence

from pmutui.state.measurement import Measurement
from pmutui.state.outcome import Outcome, Value

_LEAST_PEERS = 3
_LEAST_SHARE = 0.1
# Median deviations. For normal noise, this is four standard ones.
_LEAST_DEVIATIONS = 6


def kind(board: Outcome[Value], program: str) -> Hashable:
    return board.source, board.facts and board.facts.pmu.core.name, program


def find(values: Iterable[tuple[str, Hashable, float | None]]) -> dict[str, tuple[float, float]]:
    """From each board's name, kind and value: the outliers' values, with their kind's median."""
    kinds: dict[Hashable, dict[str, float]] = {}
    for name, like, value in values:
        if value is not None:
            kinds.setdefault(like, {})[name] = value
    found: dict[str, tuple[float, float]] = {}
    for peers in (peers for peers in kinds.values() if len(peers) >= _LEAST_PEERS):
        median = statistics.median(peers.values())
        usual = statistics.median([abs(value - median) for value in peers.values()])
        margin = max(_LEAST_SHARE * median, _LEAST_DEVIATIONS * usual)
        found |= {name: (v, median) for name, v in peers.items() if abs(v - median) > margin}
    return found


def of_results(outcomes: Sequence[Outcome[Measurement]]) -> dict[str, dict[str, float]]:
    """For each board, the events in which it stands apart, with the median of its like."""
    measured = [(o.name, kind(o, o.value.program), o.value) for o in outcomes if o.value]
    found: dict[str, dict[str, float]] = {outcome.name: {} for outcome in outcomes}
    for name in dict.fromkeys(name for *_, result in measured for name in result.selection.names):
        values = (
            (b, like, s.median if (s := r.summary(None, name)) else None) for b, like, r in measured
        )
        for board, (_, median) in find(values).items():
            found[board][name] = median
    return found
