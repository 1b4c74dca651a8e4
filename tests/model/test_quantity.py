import random

import pytest
from ansible_collections.headroom.k8s.plugins.module_utils._model.quantity import (
    QuantityError,
    approximately,
    format_quantity,
    to_milli,
)


@pytest.mark.parametrize(
    ("text", "milli"),
    [
        ("1", 1000),
        (0.5, 500),
        ("1e-1", 100),
        ("1E", 10**21),
        ("1Ki", 1024000),
        ("0.1Gi", 107374182400),
        ("1n", 1),
        ("-1n", -1),
    ],
)
def test_values(text, milli):
    assert to_milli(text) == milli


@pytest.mark.parametrize(
    "text", ["", "1K", "1 Mi", "1e3Mi", "1mi", "1_000", "NaN", "inf", "\u0661", True, "1e999999999", "9" * 10**6]
)
def test_refusals(text):
    with pytest.raises(QuantityError):
        to_milli(text)


def test_any_text_is_a_quantity_that_formats_back_or_is_refused():
    draw, accepted = random.Random(1), 0
    for _ in range(20_000):
        try:
            milli = to_milli("".join(draw.choices("00112359..+-eEimkKMGn \0", k=draw.randint(0, 7))))
        except QuantityError:
            continue
        accepted += 1
        assert abs(milli) > 10**90 or all(to_milli(format_quantity(name, milli)) == milli for name in ("cpu", "memory"))
    assert accepted > 1000


@pytest.mark.parametrize(
    ("resource", "text", "shown"),
    [("cpu", "1500m", "1.5"), ("cpu", "10", "10"), ("cpu", ".25", "250m"), ("memory", "1600Mi", "1.6Gi")],
)
def test_approximately(resource, text, shown):
    assert approximately(resource, to_milli(text)) == shown
