"""The layering of packages. Imports inside functions and for type checking count too."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter

import pytest
from cli_helpers import ROOT

PACKAGE_DIRECTORY = ROOT / "morphlattice"
PATHS = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE_DIRECTORY.rglob("*.py", recurse_symlinks=True)
}

# Each layer, with the layers that it may import. "fst" is the engine's top-level modules.
BASE = {"fst", "fst.alphabet"}
GENERATION = BASE | {"fst.automata", "fst.induction", "fst.compilation", "fst.morphs", "fst.generation"}
ENGINE = GENERATION | {"fst.analysis", "fst.export"}
MODELS = ENGINE | {"formats", "models"}
TASKS = ("nonce_words", "lemmatizer", "gender", "minimal_pairs")
ALLOWED_LAYERS = {
    "fst": set(),
    "fst.alphabet": {"fst"},
    "fst.automata": BASE,
    "fst.induction": BASE,
    "fst.compilation": BASE | {"fst.automata", "fst.induction"},
    "fst.generation": GENERATION,
    "fst.morphs": BASE | {"fst.automata", "fst.induction"},
    "fst.analysis": GENERATION,
    "fst.export": GENERATION,
    "rerank": ENGINE,
    "formats": ENGINE,
    "models": MODELS | {"rerank"},
    **dict.fromkeys(("reports", "curation", "evaluation"), MODELS),
    **dict.fromkeys(TASKS, MODELS | {"rerank"}),
    "commands": MODELS | {"rerank", "reports", "curation", "evaluation", *TASKS},
}


def walk_nodes(path):
    return ast.walk(ast.parse(path.read_text(encoding="utf-8")))


MODULES_BY_PUBLIC_NAME = {
    alias.name: f"morphlattice.{node.module}"
    for node in walk_nodes(PACKAGE_DIRECTORY / "__init__.pyi")
    if isinstance(node, ast.ImportFrom)
    for alias in node.names
}


def list_imports(path):
    """Yield the modules that `path` imports. A public name, such as `morphlattice.build`, is its module."""
    for node in walk_nodes(path):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name != "morphlattice")
        elif isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == "morphlattice":
            yield from () if node.attr.startswith("__") else [MODULES_BY_PUBLIC_NAME[node.attr]]
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            for alias in node.names:
                if node.module == "morphlattice":
                    yield MODULES_BY_PUBLIC_NAME[alias.name]
                else:
                    yield name if (name := f"{node.module}.{alias.name}") in PATHS else node.module


IMPORTS = {module: set(list_imports(path)) for module, path in PATHS.items() if module != "morphlattice"}
EDGES = [(module, imported) for module, imports in IMPORTS.items() for imported in sorted(imports)]


def get_layer(module):
    return ".".join(PATHS[module].parent.relative_to(PACKAGE_DIRECTORY).parts)


def test_every_package_has_a_layer():
    assert set(map(get_layer, IMPORTS)) == ALLOWED_LAYERS.keys()


def test_every_imported_module_exists():
    assert not [edge for edge in EDGES if edge[1].startswith("morphlattice") and edge[1] not in PATHS]


def test_imports_are_acyclic():
    order = list(TopologicalSorter(IMPORTS).static_order())
    assert order.index("morphlattice.fst.generation.grammar") < order.index("morphlattice.models.model")


@pytest.mark.parametrize("layer", ALLOWED_LAYERS)
def test_layer_imports_only_allowed_layers(layer):
    edges = [edge for edge in EDGES if get_layer(edge[0]) == layer and edge[1] in PATHS]
    assert not [edge for edge in edges if get_layer(edge[1]) not in {layer, *ALLOWED_LAYERS[layer]}]


@pytest.mark.parametrize(
    "library, layers",
    [("typer", {"commands"}), ("rich", {"commands"}), ("torch", ALLOWED_LAYERS.keys() - ENGINE)],
)
def test_library_is_imported_only_by_its_layers(library, layers):
    assert {get_layer(module) for module, imported in EDGES if imported.split(".")[0] == library} <= layers


def test_only_multilingual_training_requires_torch_on_import():
    names = [name for name, module in MODULES_BY_PUBLIC_NAME.items() if "multilingual" not in module]
    code = f"import sys; sys.modules['torch'] = None; from morphlattice import {', '.join(names)}"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
