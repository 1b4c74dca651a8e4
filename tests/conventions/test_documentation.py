"""What ansible-doc shows is what the modules and roles take."""

import importlib
import json

import pytest
import yaml
from ansible.module_utils.basic import AnsibleModule
from support.running import ROOT, run

MODULES = sorted(path.stem for path in (ROOT / "plugins" / "modules").glob("[a-z]*.py"))
ROLES = sorted(path.name for path in (ROOT / "roles").iterdir())
# These have no Python to run: their action plugin is all there is.
RUNNABLE = [name for name in MODULES if "def main(" in (ROOT / "plugins" / "modules" / f"{name}.py").read_text()]


class DeclaredError(Exception):
    """Ends a module's main as soon as it has declared its options."""


def ansible_doc(kind, names):
    shown = run(["ansible-doc", "--json", "--type", kind, *(f"headroom.k8s.{name}" for name in names)], cwd=ROOT)
    return {name.rpartition(".")[2]: entry for name, entry in json.loads(shown.stdout).items()}


@pytest.fixture(scope="module")
def module_docs():
    return ansible_doc("module", MODULES)


@pytest.fixture(scope="module")
def role_docs():
    return ansible_doc("role", ROLES)


def declaration(name):
    def record(_, argument_spec, *__, **keywords):
        raise DeclaredError(argument_spec, keywords)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(DeclaredError) as declared:
        patch.setattr(AnsibleModule, "__init__", record)
        importlib.import_module(f"ansible_collections.headroom.k8s.plugins.modules.{name}").main()
    return declared.value.args


def comparable(options, prefix=""):
    """Flat, and with what may be left unsaid filled in."""
    flat = {}
    for name, option in options.items():
        flat[prefix + name] = {
            "type": option.get("type", "str"),
            "elements": option.get("elements"),
            "required": option.get("required", False),
            "default": option.get("default"),
            "choices": sorted(option.get("choices", ())),
            "aliases": sorted(option.get("aliases", ())),
        }
        flat |= comparable(option.get("options") or option.get("suboptions") or {}, f"{prefix}{name}.")
    return flat


def calls(value, name):
    """The arguments of each use of a module, however deep in plays and blocks."""
    if isinstance(value, dict) and f"headroom.k8s.{name}" in value:
        yield value[f"headroom.k8s.{name}"] or {}
    elif isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from calls(child, name)


@pytest.mark.parametrize("name", RUNNABLE)
def test_documented_options_equal_the_argument_spec(module_docs, name):
    spec, keywords = declaration(name)
    doc = module_docs[name]["doc"]
    assert comparable(doc["options"]) == comparable(spec)
    assert keywords.get("supports_check_mode") or doc["attributes"]["check_mode"]["support"] == "none"


@pytest.mark.parametrize("name", MODULES)
def test_a_module_has_examples_that_use_its_options(module_docs, name):
    options = module_docs[name]["doc"]["options"]
    known = {*options, *(alias for option in options.values() for alias in option.get("aliases", ()))}
    required = {key for key, option in options.items() if option.get("required")}
    examples = list(calls(yaml.safe_load(module_docs[name]["examples"]), name))
    assert examples
    for arguments in examples:
        assert required <= arguments.keys() <= known
    assert module_docs[name]["return"] or name not in RUNNABLE


def test_the_action_group_holds_the_modules_that_take_connection_options(module_docs):
    group = yaml.safe_load((ROOT / "meta" / "runtime.yml").read_text())["action_groups"]["k8s"]
    connecting = {name for name, entry in module_docs.items() if "api_key" in entry["doc"]["options"]}
    assert {member for member in group if isinstance(member, str)} == connecting


@pytest.mark.parametrize("name", ROLES)
def test_a_role_documents_its_variables_with_their_defaults(role_docs, name):
    main = role_docs[name]["entry_points"]["main"]
    defaults_file = ROOT / "roles" / name / "defaults" / "main.yml"
    defaults = (yaml.safe_load(defaults_file.read_text()) if defaults_file.exists() else None) or {}
    documented = {key: option["default"] for key, option in main["options"].items() if "default" in option}
    assert defaults.keys() <= main["options"].keys()
    assert documented.items() <= defaults.items()
    assert f"headroom.k8s.{name}" in main.get("examples", ""), "argument_specs.yml needs `examples`"
    assert (ROOT / "roles" / name / "README.md").is_file()
