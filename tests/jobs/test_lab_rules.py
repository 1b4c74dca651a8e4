"""The ops lab's scenarios, run by the real promtool over right and wrong answers."""

import re

import pytest
import yaml
from ansible_collections.headroom.k8s.plugins.module_utils._jobs.lab_rules import judge_rule_file, reference_rule_file

M = "platform_provision_requests_total"
RECORD = "platform:provision_success:ratio5m"
GOOD, BAD = (f'sum(rate({M}{{result="{result}"}}[5m]))' for result in ("success", "failure"))
ALL = f"sum(rate({M}[5m]))"
RIGHT = f"({GOOD} or 0 * {ALL}) / ({ALL} > 0)"


def rule_file(ratio=RIGHT, group=None, **alert):
    document = yaml.safe_load(reference_rule_file())
    record, reference_alert = document["groups"][0]["rules"]
    record["expr"] = ratio
    reference_alert.update(alert)
    document["groups"][0].update(group or {})
    return yaml.safe_dump(document)


def failed(text):
    return {verdict.name: verdict for verdict in judge_rule_file(text) if not verdict.passed}


def test_the_reference_passes_thirteen_scenarios():
    verdicts = judge_rule_file(reference_rule_file())
    assert [verdict.name for verdict in verdicts if not verdict.passed] == []
    assert sum(verdict.name.startswith("scenario: ") for verdict in verdicts) == 13


@pytest.mark.parametrize(
    "text",
    [
        rule_file(f"({GOOD} or vector(0)) / {ALL} and on() {ALL} != 0", expr=f"0.95 > {RECORD}", **{"for": "600s"}),
        rule_file(f"1 - ({BAD} or vector(0)) / ({ALL} > 0)", {"interval": "60s"}, expr=f"100 * {RECORD} < 95"),
        rule_file(RIGHT.replace("rate", "increase"), expr=f"({RIGHT}) < 0.95"),
        rule_file(
            f"(({GOOD} or vector(0)) / (({GOOD} or vector(0)) + ({BAD} or vector(0)))) >= 0",
            labels={"severity": "critical", "team": "platform"},
            annotations={"summary": "Only {{ $value | humanizePercentage }} succeed", "runbook_url": "http://wiki/x"},
        ),
    ],
    ids=["guarded with and", "from failures", "increase, alert without the record", "NaN filtered, own words"],
)
def test_right_answers_pass_however_they_are_written(text):
    assert failed(text) == {}


PER_INSTANCE = RIGHT.replace("sum(", "sum by (instance) (")
SUM_FIRST = re.sub(r"sum\(rate\((.*?)\[5m\]\)\)", r"rate(sum(\1)[5m:1m])", RIGHT)
WRONG = {
    "plain ratio": (rule_file(f"{GOOD} / {ALL}"), "failure only", "minute 2, " + RECORD + " has no series"),
    "or vector(0)": (rule_file(f"{RIGHT} or vector(0)"), "no observations", "minute 1, " + RECORD + " is 0"),
    "0 / 0": (rule_file(f"({GOOD} or vector(0)) / {ALL}"), "no traffic", "is nan"),
    "bool": (rule_file(expr=f"{RECORD} < bool 0.95"), "success only", "minute 12, PlatformProvisionFailing fires"),
    "<=": (rule_file(expr=f"{RECORD} <= 0.95"), "exactly 95%", "fires"),
    "mean of ratios": (rule_file(f"avg({PER_INSTANCE})"), "uneven instances", "is 0.666667"),
    "for 9m": (rule_file(**{"for": "9m"}), "just below", "minute 11, PlatformProvisionFailing fires"),
    "for 5m": (rule_file(**{"for": "5m"}), "not yet 10 minutes", "fires"),
    "for 11m": (rule_file(**{"for": "11m"}), "just below", "minute 12, PlatformProvisionFailing does not fire"),
    "threshold 0.949": (rule_file(expr=f"{RECORD} < 0.949"), "just below", "does not fire"),
    "10m window": (rule_file(RIGHT.replace("5m", "10m")), "a short blip", RECORD),
    "sum before rate": (rule_file(SUM_FIRST), "a counter reset", RECORD),
    "slow to clear": (rule_file(expr=f"min_over_time({RECORD}[150s]) < 0.95"), "recovery", "fires"),
}


@pytest.mark.parametrize(("text", "scenario", "observed"), WRONG.values(), ids=WRONG)
def test_wrong_answers_fail_by_scenario_and_minute(text, scenario, observed):
    assert observed in failed(text)[f"scenario: {scenario}"].observed


def test_what_no_scenario_shows_is_checked_by_form():
    text = rule_file(group={"interval": "2m"}, labels={}, annotations={"summary": "TODO: say"}, **{"for": "9m30s"})
    assert set(failed(text)) == {"interval", "alert wait", "severity", "summary", "runbook"}


@pytest.mark.parametrize(
    ("text", "name", "cause"),
    [
        ("", "promtool check rules", "0 YAML documents"),
        ("groups: [", "promtool check rules", "not valid YAML"),
        ("- a list", "promtool check rules", "cannot unmarshal"),
        (rule_file("sum("), "promtool check rules", "could not parse expression"),
        (rule_file(f"rate({M}[5m]) / on() rate({M}[5m])"), "scenarios", "many-to-many"),
        ("groups: []", "rule group", "no group"),
    ],
    ids=["empty", "not YAML", "not a rule file", "bad PromQL", "fails to evaluate", "no groups"],
)
def test_a_broken_file_is_a_failed_verdict_with_its_cause(text, name, cause):
    assert cause in failed(text)[name].observed
