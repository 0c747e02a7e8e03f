"""Imports point down the list of packages in docs/code-map.md."""

import ast
from pathlib import Path

import pytest

import odt_cli

PACKAGE = Path(odt_cli.__file__).parent
LAYERS = (
    *("cli", "estimators", "experiments", "fitting", "solvers", "kernels"),
    *("datasets", "tree", "losses", "tables", "support"),
)


def imported_layers(source: str) -> set[str]:
    """Imports inside functions and under TYPE_CHECKING count too."""
    modules = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            modules += [f"{node.module}.{alias.name}" for alias in node.names]
    return {name.split(".")[1] for name in modules if name.startswith("odt_cli.")}


def test_every_package_has_its_place():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_down(layer):
    allowed = set(LAYERS[LAYERS.index(layer) :])
    upward = {
        str(path.relative_to(PACKAGE)): above
        for path in (PACKAGE / layer).rglob("*.py")
        if (above := imported_layers(path.read_text(encoding="utf-8")) - allowed)
    }
    assert not upward


def test_every_form_of_import_is_seen():
    source = (
        "import odt_cli.cli.fit\ndef f():\n    from odt_cli import tree\n    from odt_cli.tables import x"
    )
    assert imported_layers(source) == {"cli", "tree", "tables"}
