"""Kubelets that are many, slow or restarted. The real one is in test_triage_real_node.py."""

import threading

from ansible_collections.headroom.k8s.plugins.module_utils._io import cfs
from ansible_collections.headroom.k8s.plugins.module_utils._io.transport import Response


def metrics(pod, total, throttled):
    return "".join(
        f'container_cpu_cfs_{name}_total{{container="{container}",id="\\"}}",namespace="red",pod="{pod}"}} {count} 17\n'
        for name, count in (("periods", total), ("throttled_periods", throttled))
        for container in ("", "app")
    ).encode()


class Kubelets:
    def __init__(self, answer):
        self.answer, self.asked = answer, []

    def call(self, method, path, **options):
        self.asked.append(node := path.split("/")[4])
        return Response(200, self.answer(node), {})


def test_only_so_many_kubelets_are_asked_and_the_rest_are_named():
    api = Kubelets(lambda node: metrics(node, "1.2e+06", 600000))
    read = cfs.read_throttling(api, [f"n{number}" for number in range(5000)], 20)
    assert len(api.asked) == len(read.counters) == 20
    assert read.counters["red", "n0", "app"].share == 0.5
    assert "20 of 5000 nodes" in read.notes[0]


def test_a_kubelet_that_hangs_is_a_note(monkeypatch):
    monkeypatch.setattr(cfs, "SECONDS_A_ROUND", 0.05)
    released = threading.Event()
    read = cfs.read_throttling(Kubelets(lambda node: released.wait(60) and b""), ["slow"], 20)
    released.set()
    assert read.notes == ("Throttling was not read on slow: no answer in time.",)


def test_a_window_judges_only_its_own_time(monkeypatch):
    monkeypatch.setattr(cfs.time, "sleep", lambda seconds: None)
    readings = [
        metrics("cured", 1000, 900) + metrics("new", 90000, 0) + metrics("restarted", 500, 0),
        metrics("cured", 1200, 900) + metrics("new", 90200, 150) + metrics("restarted", 100, 90),
    ]
    read = cfs.read_throttling(Kubelets(lambda node: readings.pop(0)), ["n"], 20, window=20)
    assert {pod for _, pod in read.worst_by_pod()} == {"new", "restarted"}
