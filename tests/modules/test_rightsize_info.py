import json
from pathlib import Path

import pytest
import yaml
from ansible_collections.headroom.k8s.plugins.module_utils._io.waiting import wait_for
from support.running import run_module, run_playbook
from support.usage import (
    GIB,
    MIB,
    TENANT,
    Trace,
    container,
    daily_wave,
    deployment,
    manifest,
    node,
    pod,
    pod_of,
    write_dump,
    write_usage,
)

WEB = Trace("shop", "web", 0.2, 200 * MIB)


@pytest.fixture
def size(tmp_path):
    def size(traces, *manifests, check_mode=False):
        options = {"usage": write_usage(tmp_path / "usage.csv", traces), "patch_dir": tmp_path / "patches"}
        if manifests:
            options["snapshot"] = write_dump(tmp_path / "dump.json", node(), *manifests)
        result = run_module("rightsize_info", options, check_mode=check_mode)
        assert not result.get("failed"), result["msg"]
        return result

    return size


def only(result, workload="web", name="app"):
    (found,) = (one for one in result["recommendations"] if (one["workload"], one["container"]) == (workload, name))
    return found


def patched(result):
    (path,) = result["patches"]
    return yaml.safe_load(Path(path).read_text())["spec"]["template"]["spec"]


def limit_range(**rule):
    return manifest("LimitRange", "limits", "shop", spec={"limits": [{"type": "Container", **rule}]})


def test_without_a_cluster_it_gives_sizes_and_says_what_it_could_not_check(size):
    result = size([WEB])
    web = only(result)
    assert (web["verdict"], web["current"], web["saving"], web["memory_bytes"]) == ("sized", None, None, 227 * MIB)
    assert web["cpu_m"] == 200
    assert web["use"] == {"cpu_m": 200, "memory_bytes": 200 * MIB}
    assert "No cluster was read" in result["gaps"][0]
    assert not result["changed"]


@pytest.mark.parametrize(
    "traces",
    [
        [Trace("shop", "web", last=0.1)],
        [Trace("shop", "web", last=0.1, pod=f"web-{n}") for n in range(20)],
        [Trace("shop", "web", step=43200)],
    ],
    ids=["short", "many pods briefly", "sparse"],
)
def test_thin_data_gives_no_number(size, traces):
    result = size(traces, deployment("shop", "web", container(cpu="1")), deployment("shop", "new", container(cpu="1")))
    for one, reason in ((only(result), "Too little data"), (only(result, "new"), "No CPU data")):
        assert (one["cpu_m"], one["memory_bytes"], one["saving"], one["verdict"]) == (None, None, None, "thin_data")
        assert one["reason"].startswith(reason)
    assert result["patches"] == []


def test_memory_of_zero_is_a_gap_and_is_not_lowered(size):
    result = size([Trace("shop", "web", 0.2, 0)], deployment("shop", "web", container(cpu="1", memory="1Gi")))
    assert (only(result)["memory_bytes"], only(result)["use"]) == (None, {"cpu_m": 200})
    assert patched(result)["containers"][0]["resources"]["requests"] == {"cpu": "200m", "memory": "1Gi"}


def test_too_high_too_low_and_right(size):
    result = size(
        [Trace("shop", name) for name in ("web", "low", "fine")],
        deployment("shop", "web", container(cpu="1", memory="1Gi"), replicas=3, labels={TENANT: "red"}),
        deployment("shop", "low", container(cpu="50m", memory="1Gi")),
        deployment("shop", "fine", container(cpu="210m", memory="230Mi")),
    )
    web, low, fine = (only(result, name) for name in ("web", "low", "fine"))
    assert result["recommendations"][0] == web
    assert (web["tenant"], web["verdict"]) == ("red", "too_high")
    assert web["saving"] == {"cpu_m": 3 * (1000 - web["cpu_m"]), "memory_bytes": 3 * (GIB - 227 * MIB)}
    assert low["verdict"] == "too_low"
    assert low["reason"].startswith("CPU is too low: 50m requested for a busy level of 200m. Memory is too high")
    assert (fine["verdict"], fine["cpu_m"], fine["memory_bytes"]) == ("right", 210, 230 * MIB)
    assert len(result["patches"]) == 2


def test_replaced_pods_count_and_the_busiest_pod_decides(size):
    old, idle = Trace("shop", "web", 1, GIB, last=5, pod="old"), Trace("shop", "web", 0.1, pod="idle")
    starting = Trace("shop", "web", 6, first=3, last=3.01, pod="brief")
    web = only(size([old, idle, starting]))
    assert 1000 <= web["cpu_m"] <= 1100
    assert web["memory_bytes"] > GIB


@pytest.mark.parametrize(("requested", "expected"), [("512Mi", 640 * MIB), ("128Mi", 640 * MIB)])
def test_memory_rises_after_an_oom_kill_whatever_the_samples_say(size, requested, expected):
    web = deployment("shop", "web", container(cpu="1", memory=requested, limits={"memory": "512Mi"}))
    killed = pod_of(web)
    killed["status"]["containerStatuses"] = [{"name": "app", "lastState": {"terminated": {"reason": "OOMKilled"}}}]
    result = size([WEB], web, killed)
    assert only(result)["memory_bytes"] == expected
    assert "OOM-killed at 512Mi" in only(result)["reason"]
    assert "memory" in patched(result)["containers"][0]["resources"]["limits"]


def test_a_limit_range_lifts_a_small_request_and_blocks_a_large_one(size):
    result = size(
        [WEB, Trace("shop", "big", 3)],
        limit_range(min={"memory": "300Mi"}, max={"cpu": "2"}, maxLimitRequestRatio={"cpu": "4"}),
        *(deployment("shop", name, container(cpu="1", memory="1Gi")) for name in ("web", "big")),
    )
    assert (only(result)["cpu_m"], only(result)["memory_bytes"]) == (500, 300 * MIB)
    assert only(result, "big")["blocked_by"] == "limit_range"
    assert "maximum cpu usage per Container is 2" in only(result, "big")["notes"][0]
    assert result["saving"] == only(result)["saving"]
    assert len(result["patches"]) == 1


def test_raises_must_fit_the_quota_together(size):
    workloads = [deployment("shop", name, container(cpu="500m", memory="220Mi")) for name in ("a", "b")]
    quota = manifest("ResourceQuota", "team", "shop", spec={"hard": {"requests.cpu": "1800m"}})
    result = size([Trace("shop", name, 1) for name in "ab"], quota, *workloads, *map(pod_of, workloads))
    assert [only(result, name)["blocked_by"] for name in "ab"] == [None, "quota"]
    assert "counting the other raises" in only(result, "b")["notes"][0]
    assert "no room for a surge pod" in only(result, "a")["notes"][0]


@pytest.mark.parametrize(("hard", "blocked_by"), [("2200m", None), ("1900m", "quota")])
def test_a_dump_without_pods_does_not_charge_a_workload_twice(size, hard, blocked_by):
    quota = manifest("ResourceQuota", "q", "shop", spec={"hard": {"cpu": hard}}, status={"used": {"cpu": "1"}})
    result = size([Trace("shop", "web", 1)], quota, deployment("shop", "web", container(cpu="500m"), replicas=2))
    assert only(result)["blocked_by"] == blocked_by


def test_only_the_nodes_that_it_may_use_count_for_size(size):
    pinned = deployment("shop", "web", container(cpu="1"), nodeSelector={"pool": "small"})
    traces = [Trace("shop", name, 3) for name in ("web", "free")]
    result = size(
        traces, node("small", {"pool": "small"}, cpu="2"), pinned, deployment("shop", "free", container(cpu="1"))
    )
    assert (only(result)["blocked_by"], only(result, "free")["blocked_by"]) == ("node_size", None)


def test_a_change_of_qos_is_noted(size):
    result = size([WEB], deployment("shop", "web", container(limits={"cpu": "1", "memory": "1Gi"})))
    assert only(result)["current"] == {"cpu_m": 1000, "memory_bytes": GIB}
    assert only(result)["notes"] == ["The QoS class changes from Guaranteed to Burstable."]


@pytest.mark.parametrize(("requested", "cpu_m", "replicas"), [("2", (400, 420), (1, 4)), ("100m", (200, 210), (16, 8))])
def test_an_hpa_keeps_its_headroom_and_its_replicas_are_told(size, requested, cpu_m, replicas):
    target = {"type": "Resource", "resource": {"name": "cpu", "target": {"averageUtilization": 50}}}
    spec = {"scaleTargetRef": {"kind": "Deployment", "name": "web"}, "maxReplicas": 20, "metrics": [target]}
    hpa = manifest("HorizontalPodAutoscaler", "web", "shop", api="autoscaling/v2", spec=spec)
    web = only(size([WEB], hpa, deployment("shop", "web", container(cpu=requested), replicas=4)))
    assert cpu_m[0] <= web["cpu_m"] <= cpu_m[1]
    assert (web["hpa"]["replicas_before"], web["hpa"]["replicas_after"]) == replicas


def test_the_backtest_shows_a_peak_that_earlier_days_did_not_foresee(size):
    web = only(size([Trace("shop", "web", memory=lambda day: (200 if day < 6 else 400) * MIB)]))
    assert (web["backtest"]["days"], web["backtest"]["memory_peak_bytes"]) == (2, 400 * MIB)
    assert web["backtest"]["memory_bytes"] < 230 * MIB < 400 * MIB < web["memory_bytes"]
    assert "In the backtest" in web["notes"][0]


def test_what_a_patch_cannot_reach_gets_none(size):
    web, owned = (deployment("shop", name, container(cpu="1")) for name in ("web", "owned"))
    owned["metadata"]["ownerReferences"] = [{"kind": "Kafka", "name": "bus", "controller": True}]
    meshed = pod_of(web)
    meshed["spec"]["containers"] += (container("proxy", cpu="1"),)
    result = size([WEB, Trace("shop", "web", container="proxy"), Trace("shop", "owned")], web, meshed, owned)
    assert [one["name"] for one in patched(result)["containers"]] == ["app"]
    assert "injected" in only(result, name="proxy")["notes"][0]
    assert "set it in Kafka bus" in only(result, "owned")["notes"][0]


def test_pods_without_a_known_owner_are_found_by_the_pod_column(size):
    pods = [pod("shop", name, container(cpu="1", memory="1Gi"), labels={TENANT: "red"}) for name in ("a", "b")]
    pods[1]["status"]["containerStatuses"] = [{"name": "app", "lastState": {"terminated": {"reason": "OOMKilled"}}}]
    (web,) = size([Trace("shop", "web", pod=name) for name in ("a", "b")], *pods)["recommendations"]
    assert (web["tenant"], web["replicas"], web["cpu_m"], web["memory_bytes"]) == ("red", 2, 200, GIB)


def test_a_move_of_margin_alone_asks_for_no_rollout(size):
    traces = [WEB, Trace("shop", "large", daily_wave(40), 100 * GIB)]
    assert only(size(traces))["memory_bytes"] == 270 * MIB
    assert only(size(traces, deployment("shop", "web", container(cpu="200m", memory="220Mi"))))["verdict"] == "right"


def test_a_history_that_ended_long_ago_is_named(size):
    gaps = size([Trace("shop", "web", first=-2000, last=-1993)], deployment("shop", "web", container(cpu="1")))["gaps"]
    assert any("days older than the reading of the cluster" in gap for gap in gaps)


def test_a_patch_also_states_what_stays(size):
    app = container(cpu="210m", memory="1Gi", limits={"memory": "2Gi", "example.com/fpga": "1"})
    result = size([WEB], deployment("shop", "web", app, container("unmeasured", cpu="50m"), container("bare")))
    assert patched(result)["containers"] == [
        {"name": "app", "resources": {"requests": {"cpu": "210m", "memory": "227Mi"}, "limits": {"memory": "2Gi"}}},
        {"name": "unmeasured", "resources": {"requests": {"cpu": "50m"}}},
    ]


def test_patches_are_written_once_and_not_in_check_mode(size, tmp_path):
    web = deployment("../shop", "web", container(cpu="1"))
    traces = [Trace("../shop", "web")]
    assert size(traces, web, check_mode=True)["changed"]
    assert not (tmp_path / "patches").exists()
    assert [size(traces, web)["changed"] for _ in range(2)] == [True, False]
    assert [path.name for path in (tmp_path / "patches").iterdir()] == ["..%2Fshop_deployment_web.yaml"]


def test_the_api_server_takes_the_patches_and_then_nothing_is_left_to_change(start_cluster, tmp_path):
    cluster = start_cluster(nodes=1)
    cluster.add_namespace("shop")
    sidecar = {**container("log", cpu="400m", memory="128Mi"), "restartPolicy": "Always"}
    web = deployment("shop", "web", container(cpu="1", memory="128Mi"), replicas=2, initContainers=[sidecar])
    template = {"spec": {"restartPolicy": "Never", "containers": [container(cpu="1", memory="256Mi")]}}
    nightly = {"schedule": "0 0 1 1 *", "jobTemplate": {"spec": {"template": template}}}
    bounds = limit_range(default={"cpu": "1", "memory": "256Mi"}, maxLimitRequestRatio={"cpu": "3"})
    cluster.apply(bounds)
    cluster.apply(web, manifest("CronJob", "nightly", "shop", api="batch/v1", spec=nightly))
    traces = [
        Trace("shop", "web", daily_wave(0.1), 400 * MIB),
        Trace("shop", "web", container="log"),
        Trace("shop", "nightly"),
    ]
    options = {"usage": write_usage(tmp_path / "usage.csv", traces), "kubeconfig": cluster.kubeconfig}

    tasks = [{"headroom.k8s.rightsize_info": {**options, "patch_dir": tmp_path / "patches"}}]
    (tmp_path / "play.yml").write_text(
        json.dumps([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}], default=str)
    )
    assert run_playbook(tmp_path / "play.yml").changed == 1
    assert cluster.get("deployment", "web", "-n", "shop")["metadata"]["generation"] == 1
    for patch in (tmp_path / "patches").iterdir():
        cluster.kubectl("patch", "-f", str(patch), "--patch-file", str(patch))

    def resized_pods():
        pods = cluster.get("pods", "-n", "shop")["items"]
        return [pod for pod in pods if pod["spec"]["containers"][0]["resources"]["requests"]["cpu"] == "334m"]

    wait_for(resized_pods, timeout=60, what="a pod of the new size to be admitted")
    assert run_module("rightsize_info", options)["summary"] == {"right": 3}
