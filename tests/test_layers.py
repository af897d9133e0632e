"""The import rules of docs/architecture.md."""

import ast
from pathlib import Path

import gleanline

ROOT = Path(gleanline.__file__).parent
ONLY_IMPORTER = {"sqlglot": "sql", "alembic": "repository", "neo4j": "graph", "dagster": "orchestration"}
ONLY_IMPORTER |= {"fastapi": "viewer", "typer": "cli"}
# Each may import those on its own line and on the lines before it.
LAYERS = [
    {"__init__", "__version__", "errors", "identity", "records"},
    {"plugins", "sql"},
    {"harvesters"},
    {"settings"},
    {"linker"},
    {"repository"},
    {"pipeline"},
    {"curation"},
    {"interchange"},
    {"checks"},
    {"generation"},
    {"graph"},
    {"operations", "presentation"},
    {"api"},
    {"viewer"},
    {"orchestration"},
    {"cli"},
    {"__main__"},
]
ONLY = {"harvesters": {"plugins"}, "sql": {"plugins"}}
NEVER = {"settings": {"harvesters"}, "linker": {"harvesters"}, "repository": {"harvesters", "linker"}}
# The conformance suite harvests for real.
EXEMPT = {ROOT / "plugins/testing.py"}


def imports():
    for file in sorted(set(ROOT.rglob("*.py")) - EXEMPT):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for alias in node.names:
                    yield file.relative_to(ROOT), (prefix + alias.name).split(".")


def test_each_heavy_library_has_one_importer():
    found = [(file, name[0]) for file, name in imports() if name[0] in ONLY_IMPORTER]
    assert {library for _, library in found} == ONLY_IMPORTER.keys()
    assert [(file, library) for file, library in found if file.parts[0] != ONLY_IMPORTER[library]] == []


def may_import(package):
    position = next(at for at, layer in enumerate(LAYERS) if package in layer)
    return {package, *ONLY.get(package, set().union(*LAYERS[: position + 1]) - NEVER.get(package, set()))}


def test_a_layer_imports_only_those_below_it():
    inner = [(file, name[1]) for file, name in imports() if name[0] == "gleanline"]
    assert [(file, used) for file, used in inner if used not in may_import(file.parts[0].removesuffix(".py"))] == []
