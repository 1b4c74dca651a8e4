"""The incident gallery, on the real API server and scheduler."""

import yaml
from support.running import ROOT

CAUSES = {
    *("quota_exceeded", "quota_requires_value", "limit_range", "invalid", "pod_security", "webhook"),
    *("node_selector", "taint", "cordon", "too_large", "fragmented", "no_room", "host_port", "pod_affinity"),
    *("topology_spread", "volume", "scheduling_gate"),
}


def test_every_admission_and_scheduling_cause_is_diagnosed_and_every_remedy_works(run_molecule):
    staged = yaml.safe_load((ROOT / "molecule" / "gallery" / "vars" / "incidents.yml").read_text())["gallery"]
    assert {incident["cause"] for incident in staged} == CAUSES
    assert f"{len(staged)} findings" in run_molecule("gallery").output
