"""Every step in every mode, beginning with nothing of that step."""

import pytest
from ansible_collections.headroom.k8s.plugins.module_utils._io.connection import connect
from ansible_collections.headroom.k8s.plugins.module_utils._labs.catalog import lab_named
from ansible_collections.headroom.k8s.plugins.module_utils._labs.checks import equal
from ansible_collections.headroom.k8s.plugins.module_utils._labs.grading import grade
from ansible_collections.headroom.k8s.plugins.module_utils._labs.lab import Lab, Step
from ansible_collections.headroom.k8s.plugins.module_utils._labs.opening import reading
from support.labs import LabRun

SOLVED_BY_THE_PLAYBOOK = {("ops", "tenants"), ("ops", "incident"), ("ops", "recover")}


@pytest.fixture(scope="module")
def cluster(start_cluster):
    return start_cluster()


@pytest.mark.parametrize("name", ["ops", "capacity", "resources"])
def test_each_step_in_each_mode(cluster, tmp_path, name):
    lab = LabRun(name, cluster, tmp_path)
    for step in lab_named(name).steps:
        task = lab.module("lab_plan", mode="prepare", tags=[step.name])
        assert task["steps"] == {}
        assert step.title in "\n".join(task["lines"])

        before = lab.files()
        assert lab.module("capture", observe=True)["state"]["nodes"]
        assert lab.grade(step.name)["steps"] == {step.name: "fail"}
        assert lab.files() == before

        needs_no_answer = (name, step.name) == ("resources", "baseline")
        assert (lab.attempt("submit", step.name) is None) is needs_no_answer
        answers = [*step.inputs, *([step.sheet.file] if step.sheet else [])]
        assert [lab.files().get(file) for file in answers] == [before.get(file) for file in answers]

        if (name, step.name) in SOLVED_BY_THE_PLAYBOOK:
            lab.playbook("solve", step.name)
        else:
            lab.run("solve", step.name)
        assert lab.causes(step.name) == ""
    assert lab.causes() == ""


@pytest.mark.parametrize(("fault", "result"), [("waiting", "pass"), ("wrong", "fail"), ("missing", "fail")])
def test_grading_waits_only_for_what_comes_right_by_itself(cluster, tmp_path, fault, result):
    phases = iter(["Pending"] * 4)
    step = Step("start", "", check=lambda _: [equal("phase", "Running", next(phases, "Running"), "", fault)])
    view = reading(Lab("tiny", (step,), (), (), "collect"), tmp_path, connect(cluster.kubeconfig))
    assert grade(view, [], None, check_mode=False)["steps"] == {"start": result}
