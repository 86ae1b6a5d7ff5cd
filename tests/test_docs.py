"""The manual is true: its examples run, its policies parse, its links lead somewhere."""

import os
import re
import shlex
import subprocess
import sys
import textwrap
import tomllib
from pathlib import Path
from urllib.parse import unquote

import pytest
import typer
from ruamel.yaml import YAML

from docs import generate
from signoff import Gate, cli
from signoff.model import states
from signoff.policy import file as policy_file
from signoff.policy.rules import Policy
from tests.forked import PYTHON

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
    return pytest.mark.parametrize("page", chosen, ids=[page.relative_to(ROOT).as_posix() for page in chosen])


def prose(page):
    return FENCE.sub("", page.read_text("utf-8"))


def links(page):
    return re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))


def commands(page):
    """The words after `signoff` in each command of its shell blocks."""
    lines = [line for block in blocks(page, "sh") for line in re.split("\n|&& ", block) if line.startswith("signoff ")]
    return [shlex.split(line.partition(" > ")[0], comments=True)[1:] for line in lines]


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
    for block in blocks(page, "yaml policy.yaml"):
        (folder / "policy.yaml").write_text(block, "utf-8")
    done = subprocess.run(
        [
            PYTHON if page.parent.name in ("how-to", "reference", "explanation") else sys.executable,
            tmp_path / f"{page.name}.py",
        ],
        cwd=folder,
        env=os.environ | {"PYTHONUTF8": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=120,
    )
    assert done.returncode == 0, done.stderr


def test_an_excerpt_is_as_it_stands_in_its_example():
    """A block with a language and a path, as in `ts examples/NAME.ts`. The examples have their own tests."""

    def lines(text):
        return "\n".join(line.strip() for line in text.splitlines() if line.strip())

    found = [each.groups() for page in PAGES for each in FENCE.finditer(page.read_text("utf-8"))]
    excerpts = [(ROOT / mark.split()[1], text) for mark, text in found if re.match(r"python |\w+ examples/", mark)]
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
    for link in links(page):
        path, _, anchor = unquote(link).partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors(target)):
            broken.append(link)
    assert not broken


@pages("sh")
def test_the_commands_of_a_page_exist_and_take_those_options(page):
    for words in commands(page):
        command = typer.main.get_command(cli.app)
        while words and hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        known = {name for parameter in command.params for name in parameter.opts}
        assert {word for word in words if re.match(r"--\w", word)} <= known


def test_the_guide_to_changing_a_policy_can_be_followed(tmp_path):
    page = ROOT / "docs/how-to/changing-policy.md"
    (tmp_path / "policy.yaml").write_text(blocks(page, "yaml")[0], "utf-8")
    with Gate(tmp_path / "signoff.db") as gate:
        before = gate.policies.activate({"max_pending": 5}, by="root").version
        for words in commands(page):
            done = subprocess.run([PYTHON, "-m", "signoff", *words], cwd=tmp_path, capture_output=True)
            assert done.returncode == 0, (words, done.stderr)
        assert (len(gate.policies.history()), gate.policies.show().version) == (3, before)


def test_each_arrow_in_the_diagram_of_an_actions_life_is_in_the_state_table():
    [diagram] = blocks(ROOT / "docs/explanation/how-it-works.md", "mermaid")
    arrows = re.findall(r"(\w+) --> (\w+)", diagram)
    assert len(arrows) == diagram.count("-->") - diagram.count("[*]")
    assert [(old, new) for old, new in arrows if new not in states.ACTION[old]] == []
    assert {new for old, new in arrows if old == "executing"} == states.ACTION["executing"]


def test_the_generated_tables_are_up_to_date():
    texts = {page: page.read_text("utf-8") for page in PAGES}
    assert [page.name for page, text in texts.items() if generate.updated(text) != text] == [], "Run `make docs`."
    assert [page.name for page, text in texts.items() if generate.MISSING in text] == []
    assert set(re.findall(r"<!-- generated: (\S+) -->", "".join(texts.values()))) == generate.TABLES.keys()


def test_a_row_that_a_table_lacks_is_added_and_asks_for_its_text():
    page = generate.updated("<!-- generated: tiers -->\n| L0 | `gone` | Kept. |\n<!-- end -->\n")
    assert "| L0 | `read` | Kept. |" in page
    assert f"| L1 | `reversible` | {generate.MISSING} |" in page


def test_the_page_of_errors_has_each_code_that_is_raised_and_no_other():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "src").rglob("*.py"))
    listed = set(re.findall(r"`([a-z]+_[a-z_]+|[a-z]+)`", prose(ROOT / "docs/reference/errors.md")))
    raised = set(re.findall(r'SignoffError\(\s*"(\w+)(?<!_required)"', source))
    assert raised - listed == set()
    assert {code for code in listed if code not in source} == set()


def test_the_architecture_lists_the_packages_in_the_order_that_imports_must_keep():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["importlinter"]["contracts"]
    layers = " ".join(layer for each in contracts if each.get("exhaustive") for layer in each["layers"])
    cells = re.findall(r"^\| (`[^|]+) \|", prose(ROOT / "docs/explanation/architecture.md"), re.MULTILINE)
    assert re.findall(r"\w+", " ".join(cells)) == re.findall(r"\w+", layers)


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"
    assert set(PAGES[2:]) - {index.parent / link for link in links(index)} == {index}


def test_both_readmes_lead_to_the_same_pages():
    english, chinese = ({link for link in links(page) if link.startswith("docs/")} for page in PAGES[:2])
    assert chinese == english


def test_each_page_that_the_source_names_exists():
    files = [path for folder in ("src", "examples", "benchmarks") for path in (ROOT / folder).rglob("*.py")]
    named = {name for path in files for name in re.findall(r"docs/[\w/-]+\.md", path.read_text("utf-8"))}
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []
