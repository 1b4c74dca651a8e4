"""Judging any answer to the ops lab's `rules` step."""

from __future__ import annotations

from .._io.documents import dump_yaml, parse_documents
from .._io.promtool import RulesError, check_rules, run_suite
from .._model.errors import InputError
from .._rules.slo.ops_lab import Verdict, form_verdicts, lab_suite, reference_groups


def reference_rule_file() -> str:
    return dump_yaml({"groups": reference_groups()})


def judge_rule_file(text: str) -> list[Verdict]:
    """A wrong file gives failed verdicts. It raises only when promtool is missing."""
    try:
        documents = parse_documents(text, "The rule file")
        problem = check_rules(text) if len(documents) == 1 else f"The file holds {len(documents)} YAML documents."
    except (InputError, RulesError) as error:
        problem = str(error)
    hint = "A rule file is one document with `groups` at its top."
    valid = Verdict("promtool check rules", not problem, "a valid rule file", problem or "valid", hint)
    if problem:
        return [valid]
    return [valid, *form_verdicts(documents[0].get("groups") or []), *_scenario_verdicts(text)]


def _scenario_verdicts(text: str) -> list[Verdict]:
    suite = lab_suite()
    try:
        failures = {failure.scenario: failure for failure in run_suite(text, suite)}
    except RulesError as error:
        return [Verdict("scenarios", False, "rules that evaluate", str(error), "Correct the rule that is named.")]
    verdicts = []
    for scenario in suite.scenarios:
        expected = observed = "the right ratio and alert at every minute"
        if failure := failures.get(scenario.name):
            expected, observed = (f"at minute {failure.minute}, {it}" for it in (failure.expected, failure.observed))
        verdicts.append(Verdict(f"scenario: {scenario.name}", failure is None, expected, observed, scenario.hint))
    return verdicts
