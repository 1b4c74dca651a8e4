"""Against a real Prometheus. Only credentials and faults need a stand-in, which forwards to it."""

import base64
import json
import ssl
import threading
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from ansible_collections.headroom.k8s.plugins.module_utils._io.debian import PackageError
from ansible_collections.headroom.k8s.plugins.module_utils._sandbox import pki
from support.prometheus import load_history, serve_history
from support.running import run_module
from support.usage import DAY, GIB, MIB, START, Trace, container, daily_wave, deployment, node, write_dump, write_usage

PERIOD = {"start": START, "end": START + 8 * DAY}
TENANT = "label_platform_labhub_io_tenant"
OLD = Trace("shop", "web", daily_wave(1.5, 1), daily_wave(2 * GIB, 2), last=3.5, pod="web-5d9c7b6f4-x2x2x")
NEW = Trace("shop", "web", daily_wave(1.2, 3), daily_wave(GIB, 4), first=3.5, last=6, pod="web-77f8d5c9b-b4b4b")
GONE = Trace("lab", "train", 2, 8 * GIB, last=2)
KILLED = Trace("shop", "db", 0.5, 300 * MIB, last=6)
BRIEF = Trace("shop", "brief", first=5, last=5.05)
TRACES = [OLD, NEW, GONE, KILLED, BRIEF]
FAST = Trace(
    "fast",
    "api",
    lambda day: 0.4 if day % 1 < 0.5 else 0.8,
    lambda day: GIB + (day == 1 + 30 / DAY) * GIB,
    last=2,
    step=30,
)


def described_cluster():
    """Six days of one node, with kube-state-metrics."""
    for trace in TRACES:
        yield from trace.cadvisor(job="kubelet")
    yield from OLD.cadvisor(job="second-scrape")
    yield from Trace("shop", "web", 9, 9 * GIB, container="", pod=NEW.pod).cadvisor()  # the pod's own cgroup
    for trace in (OLD, NEW):
        replica_set = trace.pod.rpartition("-")[0]
        yield trace.state("kube_pod_owner", owner_kind="ReplicaSet", owner_name=replica_set)
        yield trace.state("kube_replicaset_owner", replicaset=replica_set, owner_kind="Deployment", owner_name="web")
    for trace in (GONE, KILLED, BRIEF):
        yield trace.state("kube_pod_owner", owner_kind="StatefulSet", owner_name=trace.workload)
    yield from OLD.requests(cpu=4, memory=16 * GIB)
    yield from NEW.requests(cpu=2, memory=8 * GIB)
    yield from GONE.requests(cpu=2, memory=8 * GIB, nvidia_com_gpu=1)
    yield GONE.state("kube_pod_labels", **{TENANT: "research"})
    yield KILLED.state("kube_pod_container_status_last_terminated_reason", container="app", reason="OOMKilled")
    yield KILLED.state("kube_pod_container_resource_limits", 800 * MIB, container="app", resource="memory")
    done, waiting = Trace("late", "done", last=6), Trace("late", "waiting", last=6)
    yield from (trace.state("kube_pod_owner", owner_kind="<none>") for trace in (done, waiting))
    yield from done.requests(cpu=4)
    yield done.state("kube_pod_status_phase", phase="Succeeded")
    yield NEW.state("kube_pod_status_phase", 0, phase="Succeeded")
    yield from waiting.requests(node=None, cpu=4)
    for resource, size in {"cpu": 8, "memory": 32 * GIB, "nvidia_com_gpu": 1}.items():
        yield (
            "kube_node_status_allocatable",
            {"node": "node-1", "resource": resource},
            [(t, size) for t in KILLED.times],
        )


def pods_with_init_containers():
    app, proxy = (Trace("mesh", "web", last=1, container=name) for name in ("app", "proxy"))
    job = Trace("heavy", "job", last=1)
    for trace in (app, proxy, job):
        yield from trace.cadvisor()
    yield from (*app.requests(cpu=2), *job.requests(cpu=1))
    for trace, name, cores in ((app, "proxy", 1), (app, "setup", 0.5), (job, "setup", 4)):
        labels = {"container": name, "resource": "cpu", "node": "node-1"}
        yield trace.state("kube_pod_init_container_resource_requests", cores, **labels)
    yield app.state("kube_pod_init_container_info", container="proxy", restart_policy="Always")
    yield app.state("kube_pod_init_container_status_last_terminated_reason", container="proxy", reason="OOMKilled")
    yield app.state("kube_pod_init_container_resource_limits", 400 * MIB, container="proxy", resource="memory")


def odd_devices():
    trace = Trace("ml", "train", last=1)
    devices = {"nvidia_com_mig_1g_5gb": 2, "gpu_intel_com_i915": 1}
    yield from (*trace.cadvisor(), *trace.requests(**devices))
    for resource, size in devices.items():
        yield "kube_node_status_allocatable", {"node": "node-1", "resource": resource}, [(t, size) for t in trace.times]


def scraped_without_honor_labels():
    trace = Trace("shop", "web", 1, last=1)
    yield from trace.cadvisor()
    for metric, labels, points in trace.requests(cpu=4):
        moved = {f"exported_{name}": labels[name] for name in ("namespace", "pod", "container")}
        yield metric, labels | moved | {"namespace": "monitoring", "pod": "ksm-0", "container": "ksm"}, points


def all_series():
    clusters = {
        "full": described_cluster(),
        "bare": (series for trace in TRACES for series in trace.cadvisor()),
        "init": pods_with_init_containers(),
        "odd": odd_devices(),
        "moved": scraped_without_honor_labels(),
        "fast": FAST.cadvisor(),
        "wide": (one for n in range(24) for one in Trace(f"ns{n % 2}", f"w{n}x", n / 10, last=2).cadvisor()),
    }
    for cluster, series in clusters.items():
        for metric, labels, points in series:
            yield metric, {**labels, "cluster": cluster}, points
    for tenant, rate in {"red": 1, "=1+1": 3}.items():
        yield "messages_total", {"team": tenant}, [(time, rate * (time - START)) for time in KILLED.times]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prometheus")
    try:
        load_history(folder, all_series())
    except PackageError as error:
        pytest.skip(str(error))
    return folder


@pytest.fixture(scope="module")
def url(folder):
    with serve_history(folder) as url:
        yield url


def ask(module, url, cluster, **options):
    return run_module(module, {"prometheus_url": url, "prometheus_labels": {"cluster": cluster}, **PERIOD, **options})


def by_workload(result, *fields):
    assert not result.get("failed"), result["msg"]
    return {one["workload"]: tuple(one[field] for field in fields) for one in result["recommendations"]}


def costs(result):
    assert not result.get("failed"), result["msg"]
    return {one["tenant"]: one["cost"] for one in result["tenants"]} | {
        key: result[key] for key in ("idle", "unallocated")
    }


def test_it_gives_the_same_answers_as_the_csv(url, tmp_path):
    usage = {"usage": write_usage(tmp_path / "usage.csv", TRACES), **PERIOD}
    dump = write_dump(tmp_path / "dump.json", node(), deployment("shop", "web", container(cpu="4", memory="4Gi")))
    for cluster in ({}, {"snapshot": dump}):
        from_csv = run_module("rightsize_info", usage | cluster)["recommendations"]
        assert ask("rightsize_info", url, "bare", **cluster)["recommendations"] == from_csv
        assert len(from_csv) == 4
        bill = {"total_cost": 12345.67, **cluster}
        assert costs(ask("cost_info", url, "bare", **bill)) == costs(run_module("cost_info", usage | bill))


def test_kube_state_metrics_gives_owners_tenants_requests_and_oom_kills(url):
    full, bare = ask("rightsize_info", url, "full"), ask("rightsize_info", url, "bare")
    assert by_workload(full, "use", "backtest") == by_workload(bare, "use", "backtest")
    found = by_workload(full, "kind", "tenant", "current", "memory_bytes")
    assert found["web"][:3] == ("Deployment", "shop", {"cpu_m": 2000, "memory_bytes": 8 * GIB})
    assert found["train"][:3] == ("StatefulSet", "research", None)
    assert found["db"][3] == 1000 * MIB
    assert not [gap for gap in full["gaps"] if "kube_" in gap]


def test_missing_series_and_the_allowlist_are_named(url):
    notes = " ".join(ask("cost_info", url, "bare", total_cost=1)["notes"])
    for name in ("kube_pod_owner", "resource_requests", "kube_node_status_allocatable", "--metric-labels-allowlist"):
        assert name in notes
    assert "no container_cpu_usage_seconds_total" in ask("rightsize_info", url, 'x"} or up{a="')["msg"]
    assert (
        "holds several clusters: bare, fast" in run_module("rightsize_info", {"prometheus_url": url, **PERIOD})["msg"]
    )


def test_cost_follows_past_requests_and_nodes(url):
    prices = {"cpu": 1, "memory": 0.25, "gpu": 4}  # the node costs 20 an hour
    found = costs(ask("cost_info", url, "full", prices=prices, method="requests"))
    shop, research = 24 * (3.5 * 8 + 2.5 * 4), 24 * 2 * 8
    assert found == {
        "shop": shop,
        "research": research,
        "idle": 24 * 6 * 20 - shop - research,
        "unallocated": 24 * 2 * 20,
    }
    assert costs(ask("cost_info", url, "full", node_prices={"node-1": 20}, prices=prices, method="requests")) == found
    assert costs(ask("cost_info", url, "full", prices=prices))["shop"] > shop  # db requests nothing, and uses some


def test_a_device_has_its_price_in_any_spelling(url):
    prices = {"cpu": 0, "memory": 0, "nvidia.com/mig-1g.5gb": 1, "gpu.intel.com/i915": 10}
    assert costs(ask("cost_info", url, "odd", prices=prices))["ml"] == 24 * 12
    unpriced = ask("cost_info", url, "odd", prices={"cpu": 1, "memory": 1})
    assert "Pods hold gpu.intel.com/i915, nvidia.com/mig_1g_5gb at no cost" in unpriced["notes"][-1]


def test_the_cluster_gives_an_instance_type_that_the_store_lacks(url, tmp_path):
    bill = {"node_prices": {"m5.large": 2}, "end": START + DAY}
    assert "--metric-labels-allowlist=nodes=" in ask("cost_info", url, "full", **bill)["msg"]
    dump = write_dump(tmp_path / "dump.json", node(labels={"node.kubernetes.io/instance-type": "m5.large"}))
    assert ask("cost_info", url, "full", snapshot=dump, **bill)["total"] == 48


def test_requests_under_the_labels_of_the_scrape_are_not_charged_to_the_exporter(url):
    result = ask("cost_info", url, "moved", prices={"cpu": 1, "memory": 0}, end=START + DAY)
    assert costs(result) == {"shop": 24, "idle": 0, "unallocated": 0}
    assert "honor_labels: true" in " ".join(result["notes"])


def test_sidecars_and_init_containers_count(url):
    found = costs(ask("cost_info", url, "init", prices={"cpu": 1, "memory": 0}, method="requests"))
    assert (found["mesh"], found["heavy"]) == (24 * 3, 24 * 4)
    (proxy,) = (one for one in ask("rightsize_info", url, "init")["recommendations"] if one["container"] == "proxy")
    assert (proxy["current"]["cpu_m"], proxy["memory_bytes"]) == (1000, 500 * MIB)


def test_frequent_scrapes_keep_a_peak_that_falls_between_steps(url):
    ((use,),) = by_workload(ask("rightsize_info", url, "fast"), "use").values()
    assert use == {"cpu_m": 800, "memory_bytes": 2 * GIB}
    by_cpu = costs(ask("cost_info", url, "fast", prices={"cpu": 1, "memory": 0}))
    assert by_cpu["fast"] == pytest.approx(48 * 0.6, rel=0.005)


def test_a_query_gives_the_activity_even_where_the_store_holds_no_usage(url):
    activity = "sum by (team) (increase(messages_total[$__range]))"
    found = costs(ask("cost_info", url, "none", total_cost=100, activity=activity))
    assert found == {"red": 25, "=1+1": 75, "idle": 0, "unallocated": 0}
    of_a_service = ask("cost_info", url, "none", total_cost=100, activity=activity, activity_namespaces=["kafka"])
    assert "Cannot connect" in of_a_service["msg"]  # it looks for the ambient cluster, and the tests have none
    for query, message in {f"{activity} * NaN": "is NaN", f"-{activity}": "negative", "sum(": "parse error"}.items():
        assert message in ask("cost_info", url, "bare", total_cost=100, activity=query)["msg"]


def test_a_query_is_split_to_stay_under_the_sample_limit(url, tmp_path):
    load_history(tmp_path, (series for series in all_series() if series[1].get("cluster") == "wide"))
    with serve_history(tmp_path, "--query.max-samples=2000") as small:
        for module, options, key in (
            ("rightsize_info", {}, "recommendations"),
            ("cost_info", {"total_cost": 99}, "tenants"),
        ):
            assert ask(module, small, "wide", **options)[key] == ask(module, url, "wide", **options)[key]
    with serve_history(tmp_path, "--query.max-samples=100") as tiny:
        assert "too many samples" in ask("rightsize_info", tiny, "wide")["msg"]


@pytest.fixture
def front(url):
    """Notes each request's headers, and lets `alter` change the answer."""

    class Handler(BaseHTTPRequestHandler):
        def forward(self):
            server.seen.append(self.headers)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0))) or None
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url + self.path, body) as answer:
                status, content = server.alter(json.load(answer))
            self.send_response(status)
            self.send_header("Location", f"{url}/elsewhere")
            self.end_headers()
            self.wfile.write(json.dumps(content).encode())

        do_GET = do_POST = forward

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.alter, server.url = (
            [],
            lambda answer: (200, answer),
            f"http://127.0.0.1:{server.server_port}",
        )
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_credentials_go_with_every_query_and_queries_do_not_grow_with_containers(front):
    two_days = {"end": START + 2 * DAY}
    ask("rightsize_info", front.url, "fast", prometheus_token="s3cret\n", prometheus_tenant="ops", **two_days)
    for_one, front.seen = front.seen, []
    assert {(seen["Authorization"], seen["X-Scope-OrgID"]) for seen in for_one} == {("Bearer s3cret", "ops")}
    result = ask(
        "rightsize_info", front.url, "wide", prometheus_username="me", prometheus_password="s3cret", **two_days
    )
    assert {seen["Authorization"] for seen in front.seen} == {f"Basic {base64.b64encode(b'me:s3cret').decode()}"}
    assert (len(result["recommendations"]), len(front.seen)) == (24, len(for_one))


def test_a_private_ca_has_to_be_named(front, tmp_path):
    pki.ensure(tmp_path)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "server.crt", tmp_path / "server.key")
    front.socket = context.wrap_socket(front.socket, server_side=True)
    secure = front.url.replace("http", "https")
    assert "Set prometheus_ca_cert" in ask("rightsize_info", secure, "fast", prometheus_token="s3cret")["msg"]
    assert not front.seen
    assert ask("rightsize_info", secure, "fast", prometheus_ca_cert=tmp_path / "ca.crt")["summary"] == {"sized": 1}


@pytest.mark.parametrize(
    ("alter", "message"),
    [
        (lambda answer: (200, answer | {"warnings": ["store eu-1 is down"]}), "partial answer: store eu-1 is down"),
        (lambda answer: (200, answer | {"isPartial": True}), "partial answer"),
        (lambda _: (401, {"error": "no token"}), "HTTP 401: no token. Check prometheus_token"),
        (lambda _: (302, {}), "a redirect to"),
        (lambda _: (200, "<html>"), "is not a list of series"),
    ],
)
def test_a_partial_or_refused_answer_is_an_error(front, alter, message):
    front.alter = alter
    assert message in ask("rightsize_info", front.url, "bare")["msg"]


def test_a_password_in_the_url_is_refused_without_repeating_it(url):
    message = ask("rightsize_info", url.replace("//", "//me:s3cret@"), "bare")["msg"]
    assert "Credentials go in" in message
    assert "s3cret" not in message
