"""Imports point down, folders form no loop, and workflows hold no SQL or git command line."""

import ast
import graphlib
import re
from collections import defaultdict
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[2] / "gitlearn"
LAYERS = ["core", "adapters", "stores", "workflows"]
SQL = re.compile(r"\b(SELECT|INSERT|UPDATE|DELETE|WHERE|IS NOT NULL)\b|\w = \?")
RAW_CALLS = re.compile(r"\bgit\.(run|text|fields|spawn|transfer)$|\bdb\.(rows|value|sql)$")


def nodes(source):
    return ast.walk(ast.parse(source))


def sources(layer):
    return {path: path.read_text(encoding="utf-8") for path in (PACKAGE / layer).rglob("*.py")}


def imports(source):
    for node in nodes(source):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def leaks(source):
    for node in nodes(source):
        if isinstance(node, ast.Constant) and SQL.search(str(node.value)):
            yield node.value
        elif isinstance(node, ast.Attribute) and RAW_CALLS.search(ast.unparse(node)):
            yield ast.unparse(node)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_down(layer):
    allowed = tuple(f"gitlearn.{name}" for name in LAYERS[: LAYERS.index(layer) + 1])
    allowed += ("gitlearn.__version__",)
    banned = ["click", *(["subprocess", "sqlite3", "pathlib", "shutil"] if layer == "core" else [])]
    wrong = [
        (path.name, name)
        for path, source in sources(layer).items()
        for name in imports(source)
        if name.partition(".")[0] in banned
        or (name.startswith("gitlearn.") and not name.startswith(allowed))
    ]
    assert wrong == []


@pytest.mark.parametrize("layer", LAYERS)
def test_the_folders_of_a_layer_form_no_loop(layer):
    """A module that is in no folder counts as a folder of its own."""
    needs = defaultdict(set)
    for path, source in sources(layer).items():
        folder = path.relative_to(PACKAGE / layer).parts[0].removesuffix(".py")
        inside = (name for name in imports(source) if name.startswith(f"gitlearn.{layer}."))
        needs[folder] |= {name.split(".")[2] for name in inside} - {folder}
    assert len(list(graphlib.TopologicalSorter(needs).static_order())) > 1


def module_name(path):
    parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


def loop_in(modules):
    """Imports inside functions and for type checking count too."""
    needs = {}
    for name, source in modules.items():
        found = {it if it in modules else it.rpartition(".")[0] for it in imports(source)}
        needs[name] = (found & modules.keys()) - {name, "gitlearn"}
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return None


def test_modules_form_no_loop():
    assert loop_in({module_name(path): source for path, source in sources("").items()}) is None


def test_a_loop_through_a_late_import_is_noticed():
    assert loop_in({"p.a": "from p.b import x", "p.b": "def f():\n    from p import a"})


def test_workflows_hold_no_sql_and_no_git_command_line():
    found = {path.name: list(leaks(source)) for path, source in sources("workflows").items()}
    assert {name: leaked for name, leaked in found.items() if leaked} == {}


@pytest.mark.parametrize(
    "source", ["ws.git.text('status')", "self.ws.db.rows(query)", "f('SELECT 1')", "f('run = ?')"]
)
def test_a_leak_is_noticed(source):
    assert list(leaks(source))
