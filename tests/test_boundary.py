"""What import-linter cannot see of the engine's boundary."""

import ast
from pathlib import Path

import pytest

import signoff


def _name(node):
    return getattr(node, "attr", None) or getattr(node, "id", None)


@pytest.mark.parametrize("package", ["cli", "demo", "server", "integrations", "insight"])
def test_a_front_end_passes_the_core_on_and_opens_no_read_of_its_own(package):
    files = list((Path(signoff.__file__).parent / package).rglob("*.py"))
    found = [
        f"{file.name}:{node.lineno}: {ast.unparse(node)}"
        for file in files
        for node in ast.walk(ast.parse(file.read_text("utf-8")))
        if isinstance(node, ast.Attribute)
        and (
            _name(node.value) in ("core", "_core") or ast.unparse(node) in ("read_access.reading", "read_access.Sight")
        )
    ]
    assert files
    assert found == []


def test_the_server_does_nothing_with_the_rights_of_code_that_holds_the_gate():
    used = {
        node.attr
        for file in (Path(signoff.__file__).parent / "server").rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text("utf-8")))
        if isinstance(node, ast.Attribute) and _name(node.value) == "gate"
    }
    assert used == {"_as", "_core", "public_key", "schemas", "worker"}
