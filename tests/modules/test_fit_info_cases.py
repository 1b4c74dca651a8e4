"""The cases recorded from Kubernetes 1.34, through the module."""

import json
import math
from pathlib import Path

import pytest
import yaml


def cases(name):
    recorded = yaml.load((Path(__file__).parents[1] / "cases" / name).read_text(), yaml.CSafeLoader)
    return [pytest.param(case, id=case["name"]) for case in recorded]


@pytest.fixture
def ask(run_module, tmp_path):
    def answer(case):
        dump = tmp_path / "given.json"
        dump.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": case["given"]}))
        return run_module("fit_info", {"snapshot": dump, "definition": case["pod"]})

    return answer


@pytest.mark.parametrize("with_status", [True, False])
@pytest.mark.parametrize("case", cases("admission.yml"))
def test_admission(ask, case, with_status):
    given = [
        {key: part for key, part in one.items() if with_status or (one["kind"], key) != ("ResourceQuota", "status")}
        for one in case["given"]
    ]
    result, expected = ask({**case, "given": given}), case["expect"]
    assert (result["admitted"], result["cause"]) == (expected["admitted"], expected["cause"])
    if expected["admitted"]:
        assert result["qos_class"] == expected["qos_class"]
        assert result["requests"]["cpu_m"] == expected["cpu_m"]
        assert result["requests"]["memory_bytes"] == math.ceil(expected["memory_bytes"])
    elif expected["http_status"] == 400:
        assert result["field"] == "spec.containers[0].resources.requests[memory]"
    else:
        assert expected["message"].endswith(result["message"])


@pytest.mark.parametrize("case", cases("scheduling.yml"))
def test_scheduling(ask, case):
    result, expected = ask(case), case["expect"]
    assert (result["schedulable"], result["reasons"]) == (expected["schedulable"], expected["reasons"])
    assert bool(result["replicas_that_fit"]) == expected["schedulable"]
