"""Each fault ends in the right answer or in a clear error."""

import copy
import json
import re
import sys

import pytest
from ansible_collections.headroom.k8s.plugins.module_utils._io import api as client
from ansible_collections.headroom.k8s.plugins.module_utils._io import connection, transport
from ansible_collections.headroom.k8s.plugins.module_utils._model.errors import HeadroomError
from ansible_collections.headroom.k8s.plugins.module_utils._model.pods import Pod
from faults.proxy import FaultProxy, cut_in_mid_body, drip, hang, status

PODS = "GET /api/v1/pods"


def pod(name):
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "namespace": "red"},
        "spec": {"containers": [{"name": "a", "image": "a"}]},
    }


@pytest.fixture(scope="module")
def cluster(start_cluster):
    cluster = start_cluster(nodes=0, agent=False, scheduler=False, controllers="")
    cluster.add_namespace("red")
    for index in range(7):
        cluster.api.create(pod(f"p{index}"))
    return cluster


@pytest.fixture
def proxy(cluster, monkeypatch):
    monkeypatch.setattr(client, "PAGE_SIZE", 3)
    proxy = FaultProxy(cluster)
    yield proxy
    proxy.close()


@pytest.fixture
def kubeconfig(proxy, tmp_path):
    def write(user=None, **cluster):
        config = copy.deepcopy(proxy.config)
        config["clusters"][0]["cluster"] |= {
            "certificate-authority": str(proxy.authority),
            **(cluster or {"server": proxy.url}),
        }
        config["users"][0]["user"] = user or config["users"][0]["user"]
        (tmp_path / "kubeconfig").write_text(json.dumps(config))
        return tmp_path / "kubeconfig"

    return write


@pytest.fixture
def snapshot(kubeconfig, run_module, tmp_path):
    def take(config=None, **options):
        dest = tmp_path / "snapshot.json"
        dest.write_text("earlier")
        result = run_module("snapshot", {"kubeconfig": config or kubeconfig(), "dest": dest, **options})
        assert (dest.read_text() == "earlier") == bool(result.get("failed"))
        return result["msg"] if result.get("failed") else result

    return take


@pytest.mark.parametrize(
    ("request_", "fault", "times"),
    [
        (PODS, status(429, Retry_After=1), 1),
        (PODS, status(429), 2),
        ("continue=", status(410), 1),
        (PODS, status(500), 2),
        (PODS, status(503), 1),
        (PODS, cut_in_mid_body, 2),
        ("continue=", cut_in_mid_body, 1),
    ],
)
def test_a_passing_fault_does_not_change_the_answer(proxy, snapshot, request_, fault, times):
    proxy.inject(request_, fault, times)
    assert snapshot()["counts"]["Pod"] == 7
    assert not proxy.faults


def test_tokens_that_keep_expiring_end_in_one_unpaged_list(proxy, snapshot):
    proxy.inject("continue=", status(410), 99)
    assert snapshot()["counts"]["Pod"] == 7


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (status(500, "etcd is unwell"), "HTTP 500: etcd is unwell"),
        (status(429, "slow down", Retry_After=3600), "HTTP 429: slow down"),
        (status(400), "HTTP 400"),
        (status(401), "credentials are missing, wrong or expired"),
        (status(403, "pods is forbidden"), "pods is forbidden"),
        (status(200), "not what a Kubernetes API sends"),
        (cut_in_mid_body, "no whole answer"),
        (hang, "no whole answer"),
        (drip, "no whole answer"),
    ],
)
def test_a_lasting_fault_is_an_error_and_the_earlier_file_stays(proxy, snapshot, monkeypatch, fault, cause):
    if fault in (hang, drip):
        monkeypatch.setattr(transport, "SILENCE_SECONDS", 2.0)
        monkeypatch.setattr(transport, "REQUEST_SECONDS", 3.0)
    proxy.inject(PODS, fault, 99)
    assert cause in snapshot()


def test_a_forbidden_kind_is_a_named_gap(proxy, snapshot):
    proxy.inject("GET /api/v1/nodes", status(403, "nodes is forbidden"))
    result = snapshot()
    assert "Node" not in result["counts"]
    assert {"kind": "Node", "cause": "unreadable", "detail": "nodes is forbidden", "namespaces": []} in result["gaps"]


def test_a_rotated_token_is_read_again(proxy, snapshot, kubeconfig, tmp_path):
    token = tmp_path / "token"
    token.write_text("expired")

    def rotate(handler):
        token.write_text(proxy.config["users"][0]["user"]["token"])
        handler.answer(*handler.forward())

    proxy.inject("GET /version", rotate)
    assert snapshot(kubeconfig({"tokenFile": str(token)}))["counts"]["Pod"] == 7


def plugin(code):
    return {
        "exec": {
            "apiVersion": "client.authentication.k8s.io/v1",
            "command": sys.executable,
            "args": ["-c", code],
            "interactiveMode": "Never",
        }
    }


def test_credential_plugins(proxy, snapshot, kubeconfig, monkeypatch):
    credential = {
        "apiVersion": "client.authentication.k8s.io/v1",
        "kind": "ExecCredential",
        "status": proxy.config["users"][0]["user"],
    }
    assert snapshot(kubeconfig(plugin(f"print({json.dumps(credential)!r})")))["counts"]["Pod"] == 7
    assert "please log in" in snapshot(kubeconfig(plugin("raise SystemExit('please log in')")))
    monkeypatch.setattr(connection, "LOGIN_SECONDS", 0.1)
    assert "took over 0.1 s" in snapshot(kubeconfig(plugin("import time; time.sleep(2)")))


def test_an_http_proxy(proxy, snapshot, kubeconfig, cluster):
    assert snapshot(kubeconfig(server=f"https://127.0.0.1:{cluster.port}"), proxy=proxy.url)["counts"]["Pod"] == 7
    assert proxy.count("CONNECT")


def test_a_wrong_ca_and_a_dead_server(proxy, snapshot, kubeconfig, cluster):
    import certifi

    wrong = {"server": f"https://127.0.0.1:{cluster.port}", "certificate-authority": certifi.where()}
    assert "is not trusted" in snapshot(kubeconfig(**wrong))
    proxy.shutdown()
    proxy.server_close()
    assert f"Cannot reach the API server at {proxy.url}" in snapshot()


def test_a_broken_kubeconfig_is_not_quoted(snapshot, tmp_path):
    (tmp_path / "broken").write_text("users: [{token: hunter2: }")
    message = snapshot(tmp_path / "broken")
    assert "cannot be read" in message
    assert "hunter2" not in message
    assert f"{tmp_path / 'none'} does not exist" in snapshot(tmp_path / "none")


@pytest.mark.parametrize(
    ("fault", "cause", "made"),
    [
        (cut_in_mid_body, "may or may not have happened", True),
        (status(504), "HTTP 504", False),
        (status(409), "HTTP 409", False),
    ],
)
def test_a_write_that_may_have_happened_is_not_repeated(proxy, kubeconfig, cluster, fault, cause, made):
    proxy.inject("POST", fault)
    with pytest.raises(HeadroomError, match=cause):
        connection.connect(kubeconfig()).create(pod("written"))
    assert proxy.count("POST") == 1
    assert bool(cluster.api.find(Pod, "written", "red")) == made
    cluster.api.request("DELETE", client.path_of(Pod, "written", "red"))


def test_a_throttled_write_is_sent_again_and_a_delete_names_its_uid(proxy, kubeconfig):
    proxy.inject("POST", status(429, Retry_After=0))
    api, path = connection.connect(kubeconfig()), client.path_of(Pod, "written", "red")
    uid = api.create(pod("written"))["metadata"]["uid"]
    assert [api.delete(path, uid=one) for one in ("another", uid, uid)] == [False, True, False]


def test_over_a_network_large_answers_come_compressed(cluster, monkeypatch):
    monkeypatch.setattr(transport, "_LOOPBACK", re.compile("no server"))
    large = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "large", "namespace": "red"}}
    cluster.api.create(large | {"data": {"text": "abc" * 300_000}})
    response = cluster.api.call("GET", client.manifest_path(large))
    assert response.headers["Content-Encoding"] == "gzip"
    assert response.json()["data"]["text"] == "abc" * 300_000
