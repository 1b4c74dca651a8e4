"""The directions in which the code may depend."""

import ast
from importlib.util import resolve_name

import pytest
from support.running import ROOT

UTILS = ROOT / "plugins" / "module_utils"
PURE_LAYERS = {"_model": {"_model"}, "_rules": {"_model", "_rules"}}
IMPURE_MODULES = {
    *("ansible", "ansible_collections"),
    *("asyncio", "http", "kubernetes", "requests", "socket", "ssl", "urllib.request", "urllib3"),
    *("duckdb", "fcntl", "glob", "os", "pathlib", "shutil", "subprocess", "tempfile"),
    "time",
}
IMPURE_CALLS = {"open", "now", "utcnow", "today"}


def imports(tree, package):
    """Dotted names, with ours under `utils`."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{origin}.{alias.name}" for alias in node.names)
        elif called(node) == "LazyLibrary" and isinstance(node.args[0], ast.Constant):
            yield node.args[0].value


def called(node):
    return getattr(node.func, "id", getattr(node.func, "attr", None)) if isinstance(node, ast.Call) else None


def breaches(source, package):
    layer, tree = package.split(".")[1], ast.parse(source)
    for name in imports(tree, package):
        top, _, rest = name.partition(".")
        if top == "utils":
            target = rest.partition(".")[0]
            if target not in PURE_LAYERS.get(layer, {target}) or (target == "_ansible" != layer):
                yield f"imports {rest}"
        elif top == "ansible" and layer != "_ansible":
            yield f"imports {name}"
        elif layer in PURE_LAYERS and any(f"{name}.".startswith(f"{module}.") for module in IMPURE_MODULES):
            yield f"uses {name}"
    if layer in PURE_LAYERS:
        yield from (f"calls {name}()" for name in map(called, ast.walk(tree)) if name in IMPURE_CALLS)


def test_every_file_keeps_to_its_layer():
    files = sorted(UTILS.glob("*/**/*.py"))
    assert {path.relative_to(UTILS).parts[0] for path in files} >= PURE_LAYERS.keys()
    found = [
        f"{path.relative_to(UTILS)} {breach}"
        for path in files
        for breach in breaches(path.read_text(), ".".join(("utils", *path.parent.relative_to(UTILS).parts)))
    ]
    assert not found, "\n".join(found)


@pytest.mark.parametrize(
    ("package", "source"),
    [
        ("utils._model", "from .._rules import fit"),
        ("utils._rules.triage", "def late():\n  from ..._io.api import Api"),
        ("utils._rules", "from .. import _io"),
        ("utils._rules", "from urllib import request"),
        ("utils._rules", "database = LazyLibrary('duckdb')"),
        ("utils._rules", "age = datetime.now() - created"),
        ("utils._model", "import os.path"),
        ("utils._io", "from ansible.module_utils.basic import AnsibleModule"),
        ("utils._labs", "from .._ansible.edge import finish"),
    ],
)
def test_the_check_sees_a_breach(package, source):
    assert len(list(breaches(source, package))) == 1
