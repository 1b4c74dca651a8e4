"""What every shipped playbook does with its command line."""

import pytest
from support.running import ROOT, run_playbook


@pytest.mark.parametrize("playbook", sorted(path.stem for path in ROOT.glob("playbooks/*.yml")))
def test_a_path_that_ansible_cut_at_a_space_is_refused(tmp_path, playbook):
    run = run_playbook(playbook, "-e", "lab_dir=my folder", cwd=tmp_path, check=False)
    assert "left over: folder" in run.output
    assert list(tmp_path.iterdir()) == []
