"""The manual is true: its examples run, its policies parse, its links lead somewhere."""

import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path
from urllib.parse import unquote

import pytest
from ruamel.yaml import YAML

from signoff.model import states
from signoff.policy import file as policy_file
from signoff.policy.rules import Policy

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "README.zh-CN.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCE = re.compile(r"^ *```([^\n]*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


def blocks(page, language):
    """Each block in that language, after as many blank lines as put it at its own line numbers."""
    text = page.read_text("utf-8")
    return [
        "\n" * text.count("\n", 0, found.start(2)) + textwrap.dedent(found[2])
        for found in FENCE.finditer(text)
        if found[1] == language
    ]


def pages(language=None):
    chosen = [page for page in PAGES if language is None or blocks(page, language)]
    return pytest.mark.parametrize("page", chosen, ids=[page.name for page in chosen])


def prose(page):
    return FENCE.sub("", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pages("python")
def test_the_examples_of_a_page_run_in_order_in_an_empty_folder(page, tmp_path):
    script, folder = "", tmp_path / "empty"
    for block in blocks(page, "python"):
        script += block[script.count("\n") :]  # A traceback then gives the page's line numbers.
    (tmp_path / f"{page.name}.py").write_text(script, "utf-8")
    folder.mkdir()
    done = subprocess.run(
        [sys.executable, tmp_path / f"{page.name}.py"],
        cwd=folder,
        env=os.environ | {"PYTHONUTF8": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=120,
    )
    assert done.returncode == 0, done.stderr


def test_an_excerpt_is_as_it_stands_in_its_example():
    """A block that is marked `python examples/NAME.py`. The examples have tests of their own."""

    def lines(text):
        return "\n".join(line.strip() for line in text.splitlines() if line.strip())

    found = [each.groups() for page in PAGES for each in FENCE.finditer(page.read_text("utf-8"))]
    excerpts = [(ROOT / mark.split()[1], text) for mark, text in found if mark.startswith("python ")]
    assert excerpts
    for path, text in excerpts:
        assert [part for part in text.split("\n\n") if lines(part) not in lines(path.read_text("utf-8"))] == []


@pages("yaml")
def test_the_policies_of_a_page_are_valid(page):
    for block in blocks(page, "yaml"):
        data = YAML().load(block)
        if isinstance(data, dict) and data.keys() & Policy.model_fields.keys():
            policy_file.parse(policy_file.Source(page.name, data))


@pages()
def test_relative_links_lead_to_a_file_and_a_heading(page):
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        path, _, anchor = unquote(link).partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors(target)):
            broken.append(link)
    assert not broken


def test_the_state_diagram_is_the_one_that_the_table_draws():
    drawn = [block.strip() for block in blocks(ROOT / "docs/explanation/plans.md", "mermaid")]
    moves = (f"    {old} --> {new}" for old, targets in states.ACTION.items() for new in sorted(targets))
    assert "\n".join(["stateDiagram-v2", *moves]) in drawn


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"]({page.relative_to(ROOT).as_posix()})" not in prose(PAGES[0])] == []
