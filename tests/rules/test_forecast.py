import importlib
import random

import pytest
from ansible_collections.headroom.k8s.plugins.module_utils._model.usage import DAY, Day
from ansible_collections.headroom.k8s.plugins.module_utils._rules.sizing.forecast import cpu_needs, memory_needs
from support.running import ROOT


def days(*levels, mean=0.8):
    return [Day(n, DAY, DAY, 288, level * mean, level, 288, level * mean, level) for n, level in enumerate(levels)]


def cpu_need(history):
    return cpu_needs([history])[0].alone


def memory_need(history):
    return memory_needs([history])[0].alone


def test_a_smaller_memory_margin_is_earned_by_a_week_of_agreeing_peaks():
    assert memory_need(days(*[100] * 7)) == pytest.approx(110)
    assert memory_need(days(100, 100)) == pytest.approx(115)
    assert memory_need(days(100, 70, 95, 60, 100, 80, 90)) == pytest.approx(115)


def test_growth_is_carried_forward_and_decline_is_not():
    growing = days(*range(100, 170, 10))
    assert memory_need(growing) == pytest.approx(190 * 1.15)
    assert cpu_need(growing) > cpu_need(days(100, 160, 110, 150, 120, 140, 130))
    assert memory_need(days(*range(160, 90, -10))) == pytest.approx(160 * 1.15)


def test_one_jump_is_not_growth():
    assert memory_need(days(*[100] * 7, *[200] * 7)) == pytest.approx(200 * 1.15)


def test_one_wild_day_does_not_set_the_cpu_but_a_new_level_does():
    assert cpu_need(days(1, 1, 9, 1, 1, 1, 1)) <= 1.2
    assert cpu_need(days(*[1] * 12, 3, 3)) > 2


def test_margin_moves_from_large_containers_to_small_ones_and_the_sum_falls():
    small, large = (days(*(size * level for level in (0.9, 1.1, 0.8, 1, 1.2, 0.9, 1))) for size in (1, 30))
    for needs in (cpu_needs([small, large]), memory_needs([small, large])):
        assert needs[0].balanced > needs[0].alone
        assert needs[1].balanced < needs[1].alone
        assert sum(need.balanced for need in needs) < sum(need.alone for need in needs)


def test_use_on_a_plateau_is_never_cut_below_it():
    for week in ([64] * 7, [64, 64, 5, 5, 64, 64, 64]):
        assert cpu_needs([days(*week, mean=0.4), *[days(*[1] * 7)] * 20])[0].balanced >= 64


def test_moved_margin_keeps_its_bounds_and_treats_equals_alike():
    draw = random.Random(4)
    for _ in range(40):
        sizes = [draw.choice((0, 1, 1, 1)) * draw.lognormvariate(0, 3) for _ in range(draw.randrange(1, 12))]
        fleet = [days(*(size * draw.lognormvariate(0, 0.3) for _ in range(4)), mean=draw.random()) for size in sizes]
        cpu, memory = cpu_needs([*fleet, fleet[0]]), memory_needs([*fleet, fleet[0]])
        assert (cpu[0], memory[0]) == (cpu[-1], memory[-1])
        assert all(0.9199 * need.alone <= need.balanced <= 1.3001 * need.alone for need in cpu)
        assert sum(need.balanced for need in cpu) <= 1.0001 * sum(need.alone for need in cpu)
        for history, need in zip(fleet, memory, strict=False):
            peak = max(day.memory_peak for day in history)
            assert 1.0999 * peak <= need.balanced <= 1.3501 * peak


def test_a_scrap_of_a_day_counts_only_for_its_peak():
    scrap = Day(7, 300, 300, 1, 0.1, 0.1, 1, 120, 120)
    week = days(*[100] * 7)
    assert cpu_need([*week, scrap]) == cpu_need(week)
    assert memory_need([*week, scrap]) == pytest.approx(132)


def test_needs_have_no_unit_and_memory_always_covers_the_peak():
    draw = random.Random(3)
    for _ in range(300):
        levels = [draw.choice((0, 1, 1, 1)) * draw.lognormvariate(0, 1) for _ in range(draw.randrange(1, 15))]
        small, large = days(*levels), days(*(level * 1024 for level in levels))
        assert memory_need(small) >= 1.1 * max(levels)
        assert cpu_need(large) == pytest.approx(1024 * cpu_need(small))


def test_on_the_google_traces_no_column_is_worse_than_krrs(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    backtest = importlib.import_module("backtest")
    if not backtest.ARCHIVE.is_file():
        pytest.skip(f"the traces are not at {backtest.ARCHIVE}")
    earlier, later = backtest.split(backtest.google(backtest.ARCHIVE), 1, 7, 10)
    theirs = backtest.score(list(map(backtest.krr, earlier)), later)
    assert theirs.cells() == ["1.218", "7.29%", "1.417", "4"]
    assert all(mine <= krr for mine, krr in zip(backtest.score(backtest.ours(earlier), later), theirs, strict=True))
