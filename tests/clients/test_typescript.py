"""The TypeScript client, installed from its archive, against `signoff serve`. Its tests are in its own folder."""

import os
import runpy
import shutil
import subprocess
from pathlib import Path

import pytest

from signoff import Gate
from tests.forked import PYTHON
from tests.test_docs import blocks

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
CLIENT = ROOT / "clients/typescript"
MODULES = CLIENT / "node_modules"
#: The guide's model, and a request for its route.
MODEL = """import { scripted } from "./model.mjs";
export const model = scripted([["cancel_order", { order: "A1" }]], [], [["cancel_order", { order: "A2" }]]);"""
GUIDE_END = """
const chatted = { id: "2", messages: [{ id: "1", role: "user", parts: [{ type: "text", text: "And A2." }] }] };
const response = await POST(new Request("http://localhost", { method: "POST", body: JSON.stringify(chatted) }));
console.log(JSON.stringify(messages), await response.text());"""

pytestmark = pytest.mark.skipif(not MODULES.exists(), reason="Needs npm: make clients/typescript/node_modules")


def run(*command, cwd, env=None):
    done = subprocess.run(command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def served(tmp_path):
    """The environment of a program that uses the gate."""
    shutil.copy(HERE / "shop.py", tmp_path)
    with Gate() as gate:
        gate.people.add("bob", roles={"approver", "supervisor", "operator"})
        callers = {
            "SIGNOFF_TOKEN": {"agent": "bot"},
            "SIGNOFF_APP_TOKEN": {"app": "shop"},
            "BOB_TOKEN": {"person": "bob"},
        }
        tokens = {name: gate.tokens.create(**caller).secret for name, caller in callers.items()}
    command = [PYTHON, "-m", "signoff", "serve", "shop:gate", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield os.environ | tokens | {"SIGNOFF_URL": server.stdout.readline().split()[-1]}
        finally:
            server.terminate()


@pytest.fixture
def project(tmp_path):
    """A user's project. It has the client from `npm pack`, and the AI SDK from the client's own folder."""
    if run("node", "--print", "Boolean(process.features.typescript)", cwd=tmp_path).strip() != "true":
        pytest.skip("Needs Node 22.18")
    source, project = tmp_path / "source", tmp_path / "project"
    shutil.copytree(CLIENT, source, ignore=shutil.ignore_patterns("node_modules", "dist"))
    (source / "node_modules").symlink_to(MODULES)
    archive = source / run("npm", "pack", "--silent", cwd=source).split()[-1]
    shutil.copytree(CLIENT / "test", project)
    (project / "package.json").write_text('{"type": "module"}')
    run("npm", "install", "--offline", "--no-audit", "--no-fund", archive, cwd=project)
    assert [each.name for each in (project / "node_modules").glob("[!.]*")] == ["@signoff"]
    run("node", "--eval", "import('@signoff/client')", cwd=project)
    for name in ("ai", "zod", "@types"):
        (project / "node_modules" / name).symlink_to(MODULES / name)
    return project


def test_the_generated_types_are_up_to_date():
    files = runpy.run_path(str(CLIENT / "generate.py"))["files"]()
    assert [file.name for file, text in files.items() if file.read_text("utf-8") != text] == [], "Run `make docs`."


def check_examples(project, environment):
    guide, readme = ("".join(blocks(page, "ts")) for page in (ROOT / "docs/how-to/typescript.md", CLIENT / "README.md"))
    files = {"guide.ts": guide + GUIDE_END, "readme.ts": readme, "model.js": MODEL}
    files["model.d.ts"] = 'export const model: import("ai").LanguageModel;'
    for name, text in files.items():
        (project / name).write_text(text, "utf-8")
    options = "--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2023"
    run(MODULES / ".bin/tsc", *options, "guide.ts", "readme.ts", "consumer.ts", cwd=project)

    assert run("node", "readme.ts", cwd=project, env=environment).startswith("waiting ")
    said = run("node", "guide.ts", cwd=project, env=environment)
    expected = (
        "Invited li@example.com",
        "Monday",
        "Cancelled A1.",
        "(Signoff request act_",
        'data: {"type":"tool-approval',
    )
    assert [each for each in expected if each not in said] == []


@pytest.mark.timeout(400)
def test_the_packed_client_passes_its_tests_and_its_examples_run(served, project):
    """One test, so that one worker packs and serves."""
    check_examples(project, served)
    tests = sorted(project.glob("*.test.mjs"))
    assert tests
    options = "--test", "--test-concurrency=2", "--test-reporter=spec", "--test-timeout=150000"
    run("node", *options, *tests, cwd=project, env=served)
