"""Events, metrics and cache geometry."""

import itertools

import pytest

from pmutui.arm import caches, cores
from pmutui.arm.conditions import Switchboard
from pmutui.arm.events import Pmu
from pmutui.arm.metrics import Vocabulary, plan_groups
from pmutui.errors import InputError
from rig.cache_vectors import PL310, VECTORS


def pmu(name, **changes):
    core = cores.by_name(name)
    return Pmu(core, **{"counters": core.counters} | changes)


@pytest.mark.parametrize(("core", "ctr", "clidr", "ccidx", "expected"), VECTORS)
def test_cache_registers(core, ctr, clidr, ccidx, expected):
    registers = [0] * 14
    for level, kind, ccsidr, *_ in expected:
        registers[2 * level - 2 + (kind == "instruction")] = ccsidr
    found = caches.decode(ctr, clidr, registers, ccidx)
    assert [(c.level, c.type, c.size / 1024, c.ways, c.line, c.sets) for c in found] == [
        (level, kind, *rest) for level, kind, _, *rest in expected
    ]


@pytest.mark.parametrize(("control", "kib", "ways"), PL310)
def test_pl310(control, kib, ways):
    cache = caches.decode_pl310(control)
    assert (cache.size, cache.ways, cache.line) == (kib << 10, ways, 32)


def test_the_wide_ccsidr_layout():
    (cache,) = caches.decode(1 << 31, 4, [0x3FFF0000005A], ccidx=True)
    assert (cache.size, cache.ways, cache.line) == (12 << 20, 12, 64)


@pytest.mark.parametrize("typed", ["L1D_CACHE_REFILL", "cache-misses", "r03", "0x3", "R3"])
def test_one_event_by_many_names(typed):
    assert pmu("a53").resolve(typed).code == 3


def test_instructions_on_cortex_a9_are_approximate():
    selection = Vocabulary().select(["ipc"], pmu("a9"))
    event = selection.event("instructions")
    assert (event.code, event.approximate) == (0x68, True)
    assert selection.metrics[0].name in selection.approximate


@pytest.mark.parametrize(
    ("board", "typed", "reason"),
    [
        (pmu("a9"), "l2d_cache_refill", "not on Cortex-A9"),
        (pmu("a53"), "r3f", "not on Cortex-A53"),
        (pmu("a53", advertised=1 << 8), "l1d_cache", "PMCEID"),
        (pmu("a72", counters=0), "instructions", "PMCR.N is 0"),
    ],
)
def test_an_unsupported_event_has_a_reason(board, typed, reason):
    event = board.resolve(typed)
    assert event.code is None and reason in event.note


def test_with_no_counters_cycles_still_count():
    board = pmu("a72", counters=0)
    selection = Vocabulary().select(["default"], board)
    assert [event.name for event in selection.events if event.code] == ["cycles"]
    assert plan_groups(selection, board) == [()] and not selection.metrics


def test_a_mistyped_event_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean l1d_cache_refill"):
        Vocabulary().parse("cycles, l1d_cache_refil")


@pytest.mark.parametrize(("core", "name"), list(itertools.product(cores.CORES, Vocabulary().sets)))
def test_groups_fit_and_keep_each_ratio_together(core, name):
    board = Pmu(core, core.counters)
    selection = Vocabulary().select([name, "cache", "branch"], board)
    groups = [{*group, board.cycles_code} for group in plan_groups(selection, board)]
    assert all(len(group) <= core.counters + 1 for group in groups)
    assert set().union(*groups) == {event.code for event in selection.events} - {None}
    for metric in selection.metrics:
        sides = {selection.event(side).code for side in (metric.numerator, metric.denominator)}
        assert any(sides <= group for group in groups)


def test_a_switch_that_may_trap_needs_the_profile_to_allow_it():
    core = cores.by_name("a53")
    with pytest.raises(InputError, match="secure firmware"):
        Switchboard(core, True, False).check({"prefetch": False})
    allowed = Switchboard(core, True, True)
    assert allowed.auxiliary_changes({"prefetch": False}) == (0, 7 << 13)
    assert allowed.read_back(0, True, 5 << 13)["prefetch"]
