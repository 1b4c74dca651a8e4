import json
import random
from pathlib import Path

import pytest
import yaml
from ansible_collections.headroom.k8s.plugins.module_utils._io.cluster import read_cluster
from ansible_collections.headroom.k8s.plugins.module_utils._io.snapshots import read_snapshot, write_snapshot
from ansible_collections.headroom.k8s.plugins.module_utils._model.errors import InputError
from ansible_collections.headroom.k8s.plugins.module_utils._model.kinds import ALL_KINDS, ENGINE_KINDS
from ansible_collections.headroom.k8s.plugins.module_utils._model.nodes import Node
from ansible_collections.headroom.k8s.plugins.module_utils._model.pods import Pod
from ansible_collections.headroom.k8s.plugins.module_utils._model.policies import LimitRange
from ansible_collections.headroom.k8s.plugins.module_utils._model.resources import pod_requests
from ansible_collections.headroom.k8s.plugins.module_utils._model.workloads import Deployment

SECRET = "hunter2-planted"
CONTAINER = {
    "name": "a",
    "image": "a",
    "args": [SECRET],
    "env": [{"name": "K", "value": SECRET}],
    "resources": {"limits": {"cpu": 1}},
}
POD = {
    "apiVersion": "v1",
    "kind": "Pod",
    "metadata": {"name": "web", "namespace": "red", "annotations": {"note": SECRET}},
    "spec": {"containers": [CONTAINER]},
}
LISTED = {"apiVersion": "v1", "kind": "List", "items": [POD]}


def read(tmp_path, content, name="dump.yaml"):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_snapshot(tmp_path / name, ENGINE_KINDS)


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(POD),
        json.dumps([POD]),
        json.dumps(LISTED, indent="\t"),
        "\ufeff" + json.dumps(LISTED),
        json.dumps(
            {"apiVersion": "v1", "kind": "PodList", "items": [{"metadata": POD["metadata"], "spec": POD["spec"]}]}
        ),
        json.dumps(LISTED, indent=1) + "\n" + json.dumps(LISTED, indent=1),
        "# pods\n---\n" + yaml.dump(POD).replace("\n", "\r\n") + "---\n\n---\nkind: Secret\n",
        yaml.dump(POD | {"status": None}) + "---\n" + yaml.dump(POD),
        (yaml.dump(LISTED) + 'metadata:\n  resourceVersion: ""\n') * 2,
    ],
    ids=["object", "array", "tabs", "bom", "api list", "appended json", "crlf", "nulls and twice", "appended yaml"],
)
def test_dumps_as_people_save_them(tmp_path, text):
    assert [(pod.name, pod_requests(pod)) for pod in read(tmp_path, text).pods] == [("web", {"cpu": 1000})]


def test_a_kind_that_a_dump_lacks_is_named(tmp_path):
    cluster = read(tmp_path, yaml.dump_all([POD, {"apiVersion": "v1", "kind": "LimitRangeList", "items": []}]))
    assert (cluster.gap(Node).cause, cluster.gap(Pod), cluster.gap(LimitRange)) == ("absent", None, None)


@pytest.mark.parametrize("write", [json.dumps, yaml.dump])
@pytest.mark.parametrize(
    ("spec", "field"),
    [
        (
            {"containers": [{"resources": {"requests": {"cpu": "1 core"}}}]},
            "spec.containers[0].resources.requests[cpu]",
        ),
        ({"containers": "web"}, "spec.containers"),
        ({"tolerations": [{"key": 5}]}, "spec.tolerations[0].key"),
    ],
)
def test_a_malformed_dump_names_file_object_and_field(tmp_path, write, spec, field):
    with pytest.raises(InputError) as error:
        read(tmp_path, write(LISTED | {"items": [POD | {"spec": spec}]}))
    assert str(error.value).startswith(f"{tmp_path / 'dump.yaml'}: Pod red/web: {field}: ")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "holds no Kubernetes objects"),
        ("NAME READY\nweb 1/1\n", "not a Kubernetes object"),
        (json.dumps(LISTED)[:-9], "cut short"),
        (f"kind: Pod\nspec: {SECRET}: x: y", "line 2"),
        ("{apiVersion: v1, kind: node}", "write `kind: Node`"),
        ("{apiVersion: v1, kind: Deployment}", "`apiVersion: apps/v1`"),
        ("kind: Pod\nkind: Node\n", "twice"),
        (json.dumps(LISTED).encode("utf-16"), "not UTF-8"),
        (json.dumps(LISTED | {"metadata": {"continue": "abc"}}), "one page of a longer list"),
        ('{"kind": "HeadroomSnapshot", "format": 2, "taken_at": "2030-01-01T00:00:00Z"}', "with format 2"),
    ],
)
def test_what_is_not_a_whole_dump_is_refused(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause) as error:
        read(tmp_path, content)
    assert SECRET not in str(error.value)


def test_a_damaged_dump_only_ever_raises_an_input_error(tmp_path):
    draw, refused = random.Random(1), 0
    for _ in range(600):
        content = bytearray(draw.choice([json.dumps, yaml.dump])(LISTED).encode())
        for _ in range(draw.randint(1, 3)):
            content[draw.randrange(len(content))] = draw.choice(b'{}[]:,"-&*!\n 0\xff')
        try:
            read(tmp_path, bytes(content))
        except InputError:
            refused += 1
    assert 100 < refused < 600


def test_format_1_opens_whole(tmp_path):
    stored = Path(__file__).with_name("snapshot-format-1.json")
    write_snapshot(read_snapshot(stored, ALL_KINDS), tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_text()) == json.loads(stored.read_text())
    assert read_snapshot(stored, ALL_KINDS).find(Deployment, "web", "red").spec.replicas == 2


def test_a_snapshot_and_a_dump_hold_what_the_cluster_holds(start_cluster, run_playbook, tmp_path):
    cluster = start_cluster(nodes=1)
    cluster.add_namespace("red")
    cluster.api.create(POD)
    cluster.kubectl("wait", "--for=condition=Ready", "pod/web", "--namespace=red")
    run = run_playbook("snapshot", cwd=tmp_path, extra_vars={"kubeconfig": cluster.kubeconfig})
    saved = tmp_path / "snapshot.json"
    assert f"(1 Pod, 1 Node) to {saved}" in run.stdout
    assert SECRET not in saved.read_text()
    assert saved.stat().st_mode & 0o077 == 0
    (tmp_path / "dump.yaml").write_text(cluster.kubectl("get", "pods", "--all-namespaces", "--output=yaml"))
    live = read_cluster(cluster.api, [Pod]).pods
    assert live == read_snapshot(saved, [Pod]).pods == read_snapshot(tmp_path / "dump.yaml", [Pod]).pods
