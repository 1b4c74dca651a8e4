import importlib
import random

import pytest
from ansible_collections.headroom.k8s.plugins.module_utils._model.usage import DAY, Day
from ansible_collections.headroom.k8s.plugins.module_utils._rules.sizing.forecast import cpu_need, memory_need
from support.running import ROOT


def days(*levels, mean=0.8):
    return [Day(n, DAY, DAY, 288, level * mean, level, 288, level * mean, level) for n, level in enumerate(levels)]


def test_a_smaller_memory_margin_is_earned_by_a_week_of_agreeing_peaks():
    assert memory_need(days(*[100] * 7)) == pytest.approx(110)
    assert memory_need(days(100, 100)) == pytest.approx(115)
    assert memory_need(days(100, 70, 95, 60, 100, 80, 90)) == pytest.approx(115)


def test_growth_is_carried_forward_and_decline_is_not():
    growing = days(*range(100, 170, 10))
    assert memory_need(growing) == pytest.approx(190 * 1.15)
    assert cpu_need(growing) > cpu_need(days(100, 160, 110, 150, 120, 140, 130))
    assert memory_need(days(*range(160, 90, -10))) == pytest.approx(160 * 1.15)


def test_one_wild_day_does_not_set_the_cpu_but_a_new_level_does():
    assert cpu_need(days(1, 1, 9, 1, 1, 1, 1)) <= 1.1
    assert cpu_need(days(*[1] * 12, 3, 3)) > 2


def test_flat_use_gets_cpu_above_its_95th_percentile_and_widely_spread_use_does_not():
    assert cpu_need(days(*[1] * 7, mean=0.97)) > 1.01 > 1 > cpu_need(days(*[1] * 7, mean=0.3)) > 0.95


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
