"""The capacity and resources labs on a real kubelet, through lab_kubeconfig."""

import pytest
from support.labs import LabRun


@pytest.mark.parametrize(("name", "file"), [("capacity", "recovered"), ("resources", "budget_restored")])
def test_the_lab_passes_with_real_containers(real_node, tmp_path, name, file):
    lab = LabRun(name, real_node, tmp_path)
    # The node has the image, and no registry to ask.
    output = lab.playbook(lab_image_pull_policy="IfNotPresent", lab_timeout=180).stdout
    assert "8 of 8 steps passed" in output
    assert "virtual" not in output
    seen = lab.read(f"{file}.json")
    pod = seen.get("pod") or seen["control"]
    assert pod["container_id"].startswith("containerd://")
    assert pod["restart_count"] == 0
    assert lab.read(f"{file}-origin.json")["runtime"] == "real"
