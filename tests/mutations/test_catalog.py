"""The mutations are run by their own command. These tests keep them, and the page that cites tests, up to date."""

import ast
import re

import pytest

from tests.mutations.catalog import MUTATIONS
from tests.mutations.mutation import ROOT, DoesNotApply, Mutation


def exists(test):
    file, _, name = test.partition("::")
    return (ROOT / file).is_file() and f"def {name}(" in (ROOT / file).read_text("utf-8")


def test_every_mutation_still_applies_and_names_tests_that_exist():
    trees = {path: ast.parse((ROOT / "src" / path).read_text("utf-8")) for path in {each.path for each in MUTATIONS}}
    for mutation in MUTATIONS:
        mutation.find(trees[mutation.path])
    assert [test for mutation in MUTATIONS for test in mutation.tests if not exists(test)] == []


def test_a_mutation_takes_out_its_one_check_however_that_is_laid_out():
    source = "def guard(x):\n    if (x\n        >0):\n        return 'refused'\n    return 'sent'"
    scope = {}
    exec(Mutation("module.guard", "never", "x > 0", "").apply(source), scope)
    assert scope["guard"](1) == "sent"
    with pytest.raises(DoesNotApply):
        Mutation("module.guard", "never", "x < 0", "").apply(source)


def test_the_tests_that_the_guarantees_cite_exist():
    cited = re.findall(r"`([\w/]+\.py::\w+)`", (ROOT / "docs/explanation/guarantees.md").read_text("utf-8"))
    assert cited
    assert [test for test in cited if not exists(f"tests/{test}")] == []
