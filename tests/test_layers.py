"""Imports point only down the layers, with no cycles, and no package reaches for another's private names."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import markovbias as mb

LAYERS = "cli papers plot ocr formats analysis correction languages decoding models data runtime _core".split()
ROOT = Path(mb.__file__).parent
TREES = {path.relative_to(ROOT).with_suffix("").parts: ast.parse(path.read_text()) for path in ROOT.glob("*/*.py")}


def imports(module, nodes):
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.level:
            base = (*module[: 2 - node.level], *filter(None, (node.module or "").split(".")))
            yield from ((*base, name.name) for name in node.names)


def is_private(name):
    return (
        name.startswith("_")
        and not name.startswith("__")
        and name not in ("_core", "_replace", "_asdict", "_SubParsersAction")
    )


def test_every_package_is_a_layer():
    assert {package for package, _ in TREES} == set(LAYERS)


@pytest.mark.parametrize("package", LAYERS)
def test_a_layer_uses_only_the_public_names_of_those_below(package):
    own = {module: list(ast.walk(tree)) for module, tree in TREES.items() if module[0] == package}
    nodes = [node for each in own.values() for node in each]
    defined = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    defined |= {
        getattr(node, "attr", getattr(node, "id", ""))
        for node in nodes
        if isinstance(getattr(node, "ctx", 0), ast.Store)
    }
    for module, of_module in own.items():
        for target in imports(module, of_module):
            assert target == ("__version__",) or LAYERS.index(target[0]) >= LAYERS.index(package), (module, target)
            assert target[0] == package or not any(map(is_private, target)), (module, target)
        attributes = {node.attr for node in of_module if isinstance(node, ast.Attribute)}
        assert not {name for name in attributes - defined if is_private(name)}, module


def test_no_modules_import_each_other():
    def at_run_time(tree):
        return (node for top in tree.body if "TYPE_CHECKING:" not in ast.unparse(top) for node in ast.walk(top))

    graph = {module: {target[:2] for target in imports(module, at_run_time(tree))} for module, tree in TREES.items()}
    assert len(list(TopologicalSorter(graph).static_order())) >= len(TREES)
