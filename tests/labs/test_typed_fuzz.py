"""Whatever a learner types is read, or refused by name."""

import random
from collections import Counter

import pytest
from ansible_collections.headroom.k8s.plugins.module_utils._labs.typed import parse_any
from ansible_collections.headroom.k8s.plugins.module_utils._model.errors import InputError

SAMPLES = {
    "capacity.txt": "quota_cpu=27\nallocatable_cpu: 24\novercommit = 1.13\n",
    "report.json": '{"quota_hard_m": 25, "old_pod_recreated": false, "requests": {"cpu": "50m"}}',
    "quotas.yaml": "kind: ResourceQuota\nspec:\n  hard: {requests.cpu: 9}\n---\nkind: LimitRange\n",
}
PIECES = [*"=:\n\r\t \"'{}[],#&*!-.0e\0\ufeff\u0661\u00b2", "NaN", "9" * 5000, "!!int ", "[" * 2000]


@pytest.mark.parametrize("file", SAMPLES)
def test_damaged_answers_raise_only_input_errors(file):
    draw, outcomes = random.Random(1), Counter()
    for _ in range(1500):
        text = SAMPLES[file]
        for _ in range(draw.randint(1, 3)):
            at = draw.randrange(len(text))
            text = text[:at] + draw.choice(PIECES) + text[at + draw.randint(0, 2) :]
        try:
            parse_any(text, file)
            outcomes["read"] += 1
        except InputError as error:
            assert file in str(error)
            outcomes["refused"] += 1
    assert min(outcomes["read"], outcomes["refused"]) > 50


@pytest.mark.parametrize(("text", "cause"), [(" \n", "a.json is empty"), ('{"a": 1,}', "no comma after the last item")])
def test_common_slips_in_json_are_named(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_any(text, "a.json")
