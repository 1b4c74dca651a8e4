"""A lab's page, its playbook and its steps say the same."""

import runpy

import pytest
import yaml
from ansible_collections.headroom.k8s.plugins.module_utils._labs.catalog import LAB_NAMES, lab_named
from support.running import ROOT

PAGES = runpy.run_path(str(ROOT / "tools" / "lab_pages.py"))


@pytest.mark.parametrize("name", LAB_NAMES)
def test_the_page_has_the_tasks_that_prepare_prints(name):
    page = PAGES["page_of"](name).read_text()
    assert page == PAGES["updated_page"](name), "Run tools/lab_pages.py."
    assert all(step.title in page for step in lab_named(name).steps)


@pytest.mark.parametrize("name", LAB_NAMES)
def test_the_playbook_has_each_step_with_its_tags(name):
    (play,) = yaml.safe_load((ROOT / "playbooks" / f"lab_{name}.yml").read_text())
    tasks = [(task["vars"]["__lab_step_name"], task["tags"]) for task in play["tasks"][-1]["block"]]
    assert tasks == [(step.name, [step.name, f"step{n}"]) for n, step in enumerate(lab_named(name).steps, 1)]
