"""From an objective's selectors to the series that its scenarios feed."""

from __future__ import annotations

from collections.abc import Mapping

from ..._model.errors import InputError
from .objective import Slo
from .selectors import Selector, example_labels, series_name
from .traffic import Counters


def instance_counters(slo: Slo) -> list[Counters]:
    """Two instances of one service."""
    free = [label for label in ("instance", "pod", "test_instance") if label not in slo.by and _is_free(slo, label)]
    return [_counters(slo, dict.fromkeys(free[:1], instance)) for instance in "ab"]


def counters_apart(slo: Slo) -> list[Counters]:
    """Two services that the first `by` label tells apart, unless a selector has a say in that label."""
    return [_counters(slo, {slo.by[0]: value}) for value in "ab"] if slo.by and _is_free(slo, slo.by[0]) else []


def _selectors(slo: Slo) -> list[Selector]:
    return [selector for selector in (slo.total, slo.success, slo.failure) if selector]


def _is_free(slo: Slo, label: str) -> bool:
    return all(matcher.label != label for selector in _selectors(slo) for matcher in selector.matchers)


def _counters(slo: Slo, own: Mapping[str, str]) -> Counters:
    first, second = _selectors(slo)
    grouping = [
        Selector(selector.metric, tuple(matcher for matcher in selector.matchers if matcher.label in slo.by))
        for selector in (first, second)
    ]
    common = example_labels(grouping, needed=slo.by)
    if common is None:
        raise InputError(f"{first} and {second} never agree in the labels of `by`, so they cannot be divided.")

    def series(selector: Selector, outside: Selector | None = None) -> str:
        labels = example_labels([selector], outside)
        if labels is None and outside:
            raise InputError(f"{outside} seems to select all that {selector} does, so the ratio could never change.")
        if labels is None:
            raise InputError(f"No series was found that {selector} would select. Do its matchers contradict?")
        return series_name(selector.metric, {**labels, **common, **own})

    same_metric = first.metric == second.metric
    if not slo.total:
        if same_metric and (both := example_labels([first, second])) is not None:
            raise InputError(f"{series_name(first.metric, both)} would count as a success and as a failure.")
        return Counters((series(first),), (series(second),))
    if same_metric and (stray := example_labels([second], first)) is not None:
        raise InputError(
            f"{second} selects series that the total {first} leaves out, such as {series_name(first.metric, stray)},"
            " so the ratio would be wrong. Repeat the total's matchers."
        )
    counted = (series(second),) if same_metric else (series(second), series(first))
    rest = (series(first, second if same_metric else None),)
    return Counters(counted, rest) if slo.success else Counters(rest, counted)
