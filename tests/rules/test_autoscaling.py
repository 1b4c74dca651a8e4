import pytest
from ansible_collections.headroom.k8s.plugins.module_utils._io.dumps import cluster_from_manifests
from ansible_collections.headroom.k8s.plugins.module_utils._jobs.autoscale import answer_autoscale
from ansible_collections.headroom.k8s.plugins.module_utils._model.cluster import Cluster, Gap
from ansible_collections.headroom.k8s.plugins.module_utils._model.errors import HeadroomError, InputError
from ansible_collections.headroom.k8s.plugins.module_utils._rules.autoscaling.formula import (
    Sample,
    Target,
    Tolerance,
    replicas_for_sample,
)
from ansible_collections.headroom.k8s.plugins.module_utils._rules.autoscaling.load import parse_loads
from ansible_collections.headroom.k8s.plugins.module_utils._rules.autoscaling.outlook import (
    Question,
    autoscaling_outlook,
)
from ansible_collections.headroom.k8s.plugins.module_utils._rules.scheduling.state import Placement
from support import scaling as make


def web(pods=2, name="web", **options):
    return make.running(name, {"a": pods}, kind="Deployment", **options)


def outlook(*manifests, load=None, gaps=(), cpu="4", **question):
    read = cluster_from_manifests([make.node("a", cpu), *manifests])
    cluster = Cluster(read.objects, taken_at=read.taken_at, gaps=[*gaps, *read.gaps])
    return autoscaling_outlook(cluster, Placement(cluster), Question(loads=parse_loads(load or {}), **question))


def one(*manifests, **options):
    return outlook(*manifests, **options).autoscalers[0]


def readings(*cpus):
    return [
        make.manifest(
            "metrics.k8s.io/v1beta1", "PodMetrics", f"web-{index}", containers=[{"name": "app", "usage": {"cpu": cpu}}]
        )
        for index, cpu in enumerate(cpus)
    ]


def causes(entry):
    return [warning.cause for warning in entry.warnings]


@pytest.mark.parametrize(
    ("sample", "current", "expected"),
    [
        (Sample(200, (100, 100)), 2, 4),
        (Sample(110, (100, 100)), 2, 2),  # 55% of 50% is the edge of the tolerance
        (Sample(111, (100, 100)), 2, 2),  # truncated to 55%
        (Sample(112, (100, 100)), 2, 3),
        (Sample(100, (100,), unready=(100,) * 3), 4, 4),  # the unready ones turn it round
        (Sample(10, (100,) * 3, unready=(100,)), 4, 1),
        (Sample(10, (100,) * 3, missing=(100,)), 4, 3),  # the missing one counts as fully busy
        (Sample(600, (100,) * 3, missing=(100,)), 4, 12),
    ],
)
def test_the_formula(sample, current, expected):
    assert replicas_for_sample(sample, Target(50, is_utilization=True), current, Tolerance()) == expected


@pytest.mark.parametrize(
    ("behavior", "load", "desired", "recommended", "wait"),
    [
        (None, "1000%", 4, 10, 0),
        ({}, "1000%", 6, 10, 0),
        ({"scaleUp": {"selectPolicy": "Disabled"}}, "1000%", 2, 10, 0),
        ({"scaleUp": {"stabilizationWindowSeconds": 60}}, "100%", 4, 4, 60),
        ({"scaleUp": {"tolerance": "0.01"}}, "53%", 3, 3, 0),
        (None, "53%", 2, 2, 0),
        (None, "5%", 1, 1, 300),
        (None, "150m", 3, 3, 0),
    ],
)
def test_a_supposed_load_within_the_scaling_behaviour(behavior, load, desired, recommended, wait):
    entry = one(*web(), make.hpa("web", make.utilization(50), behavior=behavior), load={"cpu": load})
    assert (entry.desired_replicas, entry.recommended_replicas, entry.wait_seconds) == (desired, recommended, wait)


def test_a_multiple_scales_the_measured_load():
    manifests = (*web(), *readings("30m", "40m"), make.hpa("web", make.utilization(35)))
    assert [one(*manifests, load=load).desired_replicas for load in ({}, {"cpu": "2x"})] == [2, 4]


def test_without_a_reading_the_answer_is_unknown_not_the_current_count():
    entry = one(*web(), make.hpa("web", make.utilization(50)))
    assert entry.desired_replicas is None
    assert "has a reading of cpu" in entry.reason


def test_the_status_stands_in_for_the_metrics_api_with_the_replicas_that_it_measured():
    reading = {"type": "Resource", "resource": {"name": "cpu", "current": {"averageUtilization": 100}}}
    hpa = make.hpa("web", make.utilization(30)) | {"status": {"currentReplicas": 1, "currentMetrics": [reading]}}
    entry = one(*web(4), hpa)
    assert (entry.desired_replicas, entry.metrics[0].origin) == (4, "hpa_status")


@pytest.mark.parametrize(
    ("kind", "target", "current", "expected"),
    [
        ("External", {"averageValue": "30"}, {"averageValue": "45"}, 3),
        ("External", {"value": "100"}, {"value": "200"}, 4),
        ("Object", {"value": "100"}, {"value": "105"}, 2),
        ("Pods", {"averageValue": "1k"}, {"averageValue": "1500"}, 3),
    ],
)
def test_custom_metrics_are_read_from_the_status(kind, target, current, expected):
    def metric(**part):
        return {"type": kind, kind.lower(): {"metric": {"name": "queue"}, **part}}

    status = {"currentReplicas": 2, "currentMetrics": [metric(current=current)]}
    assert one(*web(), make.hpa("web", metric(target=target)) | {"status": status}).desired_replicas == expected


def test_a_container_without_a_request_is_flagged_and_blocks_a_scale_down():
    containers = [make.container(cpu="100m", memory="64Mi"), make.container("proxy", memory="8Mi")]
    hpa = make.hpa("web", make.utilization(50), make.utilization(50, "memory"))
    down, up = (one(*web(containers=containers), hpa, load={"memory": load}) for load in ("5%", "100%"))
    assert (down.desired_replicas, up.desired_replicas) == (2, 4)
    assert causes(down) == ["no_request"]
    assert "proxy has no cpu request" in down.warnings[0].detail


def test_a_limit_range_supplies_the_request_of_pods_to_come():
    limits = {"limits": [{"type": "Container", "defaultRequest": {"cpu": "100m"}}]}
    bare = make.workload("web", 2, containers=[make.container()])
    hpa = make.hpa("web", make.utilization(50))
    assert causes(one(bare, hpa)) == ["no_request"]
    assert causes(one(bare, hpa, make.manifest("v1", "LimitRange", "defaults", spec=limits))) == []


@pytest.mark.parametrize(
    ("hard", "node_cpu", "reachable", "limited_by"),
    [
        ("2", "4", 10, "max_replicas"),
        ("1", "1", 10, "max_replicas"),
        ("650m", "4", 6, "quota"),
        ("100m", "4", 2, "quota"),
        ("650m", "550m", 5, "cluster"),
    ],
)
def test_what_runs_out_first(hard, node_cpu, reachable, limited_by):
    entry = one(*web(), make.hpa("web"), make.quota({"requests.cpu": hard}), cpu=node_cpu)
    assert (entry.reachable_replicas, entry.limited_by) == (reachable, limited_by)


def test_a_pending_pod_is_charged_but_not_reached():
    pods = make.running("web", {"a": 2, "": 2}, kind="Deployment")
    entry = one(*pods, make.hpa("web"), make.quota({"pods": "5"}), cpu="250m", load={"cpu": "200%"})
    assert (entry.reachable_replicas, entry.limited_by, causes(entry)) == (2, "cluster", ["blocked"])


@pytest.mark.parametrize(
    ("hard", "node_cpu", "limited_by"), [("2", "4", None), ("1500m", "4", "quota"), ("2", "1500m", "cluster")]
)
def test_hpas_that_each_reach_their_maximum_may_not_together(hard, node_cpu, limited_by):
    both = (*web(), *web(name="api"), make.hpa("web"), make.hpa("api"), make.quota({"requests.cpu": hard}))
    answer = outlook(*both, cpu=node_cpu)
    assert [entry.reachable_replicas for entry in answer.autoscalers] == [10, 10]
    assert [(each.can_peak_together, each.limited_by) for each in answer.tenants] == [(not limited_by, limited_by)]


def test_two_hpas_on_one_workload_both_hold():
    second = make.hpa("web") | {"metadata": {"name": "other", "namespace": "default"}}
    entry = one(*web(), make.hpa("web"), second, load={"cpu": "200%"})
    assert (entry.desired_replicas, causes(entry)) == (2, ["ambiguous_selector"])


def test_a_missing_target_and_a_stopped_one():
    missing, stopped = one(make.hpa("web")), one(*web(0), make.hpa("web"))
    assert (missing.desired_replicas, missing.reachable_replicas, causes(missing)) == (None, None, ["no_target"])
    assert stopped.desired_replicas == 0


@pytest.mark.parametrize("kind", ["ResourceQuota", "Node", "Pod", "Deployment"])
def test_what_could_not_be_read_gives_no_number(kind):
    seen = [each for each in web() if each["kind"] != kind]
    entry = one(*seen, make.hpa("web"), gaps=[Gap(kind, "unreadable", "forbidden")])
    assert entry.reachable_replicas is None
    assert "no_target" not in causes(entry)


def test_forbidden_hpas_are_an_error_not_an_empty_list():
    with pytest.raises(HeadroomError, match="forbidden"):
        outlook(gaps=[Gap("HorizontalPodAutoscaler", "unreadable", "forbidden")])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"load": {"cpu": "lots"}}, "Write a percentage"),
        ({"load": {"cpu": "-1"}}, "Write a percentage"),
        ({"load": {"cpu": "m"}}, "Write a percentage"),
        ({"load": {"CPU": "1"}}, "scale on: cpu"),
        ({"name": "wbe"}, "no HorizontalPodAutoscaler wbe"),
    ],
)
def test_bad_questions(options, message):
    with pytest.raises(InputError, match=message):
        outlook(*web(), make.hpa("web"), **options)


@pytest.mark.parametrize(
    ("used", "status", "expected"),
    [
        ("200m", {}, 6),
        ("300m", {"observedGeneration": 1, "replicas": 2}, 5),
        ("600m", {"observedGeneration": 1}, 0),  # others have filled the quota
        (None, {}, 6),
    ],
)
def test_a_dump_without_pods_does_not_charge_the_replicas_twice(used, status, expected):
    hard = {"requests.cpu": "600m"}
    quota = make.quota(hard) | ({"status": {"hard": hard, "used": {"requests.cpu": used}}} if used else {})
    entry = one(make.workload("web", 2) | {"status": status}, make.hpa("web"), quota)
    assert (entry.reachable_replicas, entry.limited_by) == (expected, "quota")


def test_a_dump_without_nodes_still_gives_the_bound_of_the_quota():
    cluster = cluster_from_manifests([make.workload("web", 2), make.hpa("web"), make.quota({"pods": "6"})])
    answer = answer_autoscale(cluster, Question())
    assert answer["autoscalers"][0].reachable_replicas is None
    assert "at most 6 of 10 (quota budget" in answer["autoscalers"][0].limit_detail
    assert not any(line.endswith("..") for line in answer["lines"])
    assert "taken to be none: " in answer["lines"][-1]


def test_the_status_of_autoscaling_v1_is_a_reading():
    status = {"currentReplicas": 2, "currentCPUUtilizationPercentage": 100}
    old = make.hpa("web", targetCPUUtilizationPercentage=50) | {"apiVersion": "autoscaling/v1", "status": status}
    assert one(*web(), old).desired_replicas == 4


def test_pods_without_status_count_as_ready_for_a_shared_metric():
    queue = {"type": "External", "external": {"metric": {"name": "queue"}, "target": {"type": "Value", "value": "10"}}}
    plain = [{key: value for key, value in each.items() if key != "status"} for each in web()]
    assert one(*plain, make.hpa("web", queue), load={"queue": 20}).desired_replicas == 4


def test_the_metrics_of_another_namespace_do_not_hide_the_status():
    reading = {"type": "Resource", "resource": {"name": "cpu", "current": {"averageUtilization": 100}}}
    hpa = make.hpa("web", make.utilization(50)) | {"status": {"currentReplicas": 2, "currentMetrics": [reading]}}
    elsewhere = make.manifest("metrics.k8s.io/v1beta1", "PodMetrics", "db-0", "other")
    assert one(*web(), hpa, elsewhere).desired_replicas == 4
