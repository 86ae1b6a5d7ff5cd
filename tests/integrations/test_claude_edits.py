"""The previews of Claude Code's file tools, against what the real program writes."""

import json
import os
import random
from collections import Counter
from pathlib import Path

import pytest
from claude_agent_sdk import HookMatcher

from signoff.integrations.claude.edits import TOOLS, preview
from signoff.model.facts import facts_of
from tests.integrations.claude_code import converse

PIECES = ["a", "b", "cat", "é", "中", "😀", " ", "  ", "\t", *"\"'“”‘’(—.", "it’s", "$&", "$1", "$$", "\\1", "\\u00e9"]
STRAIGHT = str.maketrans("“”‘’", "\"\"''")


def words(rng, lines, endings):
    text = "".join("".join(rng.choices(PIECES, k=rng.randrange(6))) + rng.choice(endings) for _ in range(lines))
    return text if rng.random() < 0.6 else text.rstrip("\r\n")


def generated(rng):
    """A file's name and bytes, and a call."""
    if rng.random() < 0.1:
        return generated_notebook(rng)
    endings = rng.choice([["\n"], ["\n"], ["\r\n"], ["\r\n"], ["\n", "\r\n", "\r\n"], ["\n", "\r"]])
    text = words(rng, rng.choice([0, 1, 3, 8, 8, 20]), endings)
    if rng.random() < 0.05:
        text = rng.choice("x中😀") * rng.choice([1300, 1400, 2040, 2050, 4090, 4100]) + text
    encoding = rng.choice(["utf-8"] * 12 + ["utf-8-sig"] * 3 + ["utf-16"] * 3 + ["cp1252", None])
    data = text.encode(encoding, "replace") if encoding else None
    name, new = rng.choice(["a.txt", "a.md"]), words(rng, rng.randrange(4), rng.choice([["\n"]] * 5 + [["\r\n"]]))
    if rng.random() < 0.15:
        return name, data, "Write", {"content": rng.choice(["", "", "\ufeff"]) + new}
    plain = text.replace("\r\n", "\n")
    start = rng.randrange(max(len(plain) - 60, 0), len(plain) + 1)
    old = plain[start : start + rng.choice([1, 3, 6, 12, 25])]
    old = rng.choice([old, old, old.translate(STRAIGHT)])
    return name, data, "Edit", {"old_string": old, "new_string": new, "replace_all": rng.random() < 0.4}


def generated_notebook(rng):
    sources = [words(rng, 2, ["\n"]) for _ in range(rng.randrange(4))]
    cells = [
        {"cell_type": "code", "id": f"c{n}", "source": rng.choice([each, each.splitlines(True)]), "metadata": {}}
        for n, each in enumerate(sources)
    ]
    notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}
    args = {"new_source": words(rng, 2, ["\n"]), "edit_mode": rng.choice(["replace", "insert", "delete"])}
    args |= {"cell_type": rng.choice(["code", "markdown"]), "cell_id": rng.choice(["c0", "c1", "cell-1", "cell-2", ""])}
    return "a.ipynb", json.dumps(notebook).encode(), "NotebookEdit", args


def as_text(data):
    return data.decode("utf-16-le" if data.startswith(b"\xff\xfe") else "utf-8")


def sources_after(data, shown):
    """The cells' sources, if the notebook changes as the preview says."""
    sources, target = ["".join(cell["source"]) for cell in json.loads(data)["cells"]], shown.targets[0]
    said = shown.summary.partition(". It ")[2].replace(",", " ").replace(".", " ").split()
    number = next((int(word) for word in said if word.isdigit()), 0)
    if said[0] == "inserts":
        return [*sources[:number], target.after, *sources[number:]]
    assert target.before == sources[number - 1]
    return [*sources[: number - 1], *[target.after] * (said[0] == "replaces"), *sources[number:]]


def compare(data, written, shown):
    """How the preview of one call compares with what became of its file."""
    if "cannot be shown" in shown.summary:
        return "refused by both" if written == data else "wrong"
    target = shown.targets[0]
    if target.id.endswith(".ipynb"):
        real = ["".join(cell["source"]) for cell in json.loads(written)["cells"]]
        return "same" if real == sources_after(data, shown) else "wrong"
    if written is None:
        return "refused by the host" if target.after == "" else "wrong"
    if target.before != (None if data is None else as_text(data)):
        return "wrong"
    if target.after == as_text(written):
        return "same"
    same_text = target.after.replace("\r", "") == as_text(written).replace("\r", "")
    return "same but for endings, as it warns" if same_text and "mixes line endings" in shown.summary else "wrong"


def test_previews_match_what_claude_code_writes(tmp_path):
    """For a longer run, set CLAUDE_EDITS to the number of edits."""
    rng, counts, wrong = random.Random(1), Counter(), []
    total, shown = int(os.environ.get("CLAUDE_EDITS", "150")), {}

    async def before(event, *_):
        tool, args = event["tool_name"], event["tool_input"]
        shown[args[TOOLS[tool]]] = preview(tool, event["cwd"], args)
        return {}

    for first in range(0, total, 150):
        cases = {}
        for number in range(first, min(first + 150, total)):
            name, data, tool, args = generated(rng)
            path = tmp_path / f"{number}{name}"
            if data is not None:
                path.write_bytes(data)
            cases[str(path)] = data, tool, {TOOLS[tool]: str(path), **args}
        turns = [[("Read", {"file_path": path}) for path in cases], [case[1:] for case in cases.values()]]
        hooks = {"PreToolUse": [HookMatcher("|".join(TOOLS), [before])]}
        converse(turns, tmp_path, cwd=tmp_path, permission_mode="acceptEdits", hooks=hooks)
        for path, (data, tool, args) in cases.items():
            written = Path(path).read_bytes() if Path(path).exists() else None
            if path not in shown:  # The host refuses most bad calls before any hook.
                found = "refused before the hook" if written == data else "wrong"
            else:
                facts_of(shown[path])
                found = compare(data, written, shown[path])
            counts[found] += 1
            if found == "wrong":
                wrong.append((data and data[-300:], tool, args, written and written[-300:], shown.get(path)))
    print(dict(counts))
    assert not wrong
    assert counts["same"] > total / 2


def shown_for(data, tool="Edit", name="a.txt", **args):
    if data is not None:
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(data)
    shown = preview(tool, ".", {TOOLS[tool]: name, **args})
    return shown.summary.partition(f"{name}. ")[2], shown.targets[0].before, shown.targets[0].after


@pytest.mark.parametrize(
    ("data", "why"),
    [
        (None, "the file does not exist"),
        (b"dog", "the text to replace is not in the file"),
        (b"cat cat", "the text to replace is in 2 places, and the call does not say which"),
        (b"cat\0", "the file is binary"),
        (b"caf\xe9 cat", "the file is neither UTF-8 nor UTF-16LE text"),
    ],
)
def test_an_edit_that_cannot_be_worked_out_says_why_and_shows_no_deletion(data, why):
    assert shown_for(data, old_string="cat", new_string="cow") == (f"The result cannot be shown: {why}.", None, None)


def test_a_large_file_shows_only_the_calls_own_text():
    large = b"line\n" * 100_000 + b"cat\n"
    note = "Only the replaced text is shown (places: 1), because the file is large."
    assert shown_for(large, old_string="cat", new_string="cow") == (note, "cat", "cow")
    assert shown_for(large, "Write", content="x") == (
        "Its old text is not shown, because the file is large.",
        None,
        "x",
    )
    assert "too large" in shown_for(large * 70, old_string="cat", new_string="cow")[0]
    Path("folder").mkdir()
    assert "not a regular file" in shown_for(None, "Write", "folder", content="x")[0]


def test_the_edits_of_a_multi_edit_apply_in_turn():
    edits = [{"old_string": "a", "new_string": "b"}, {"old_string": "b", "new_string": "c\n", "replace_all": True}]
    assert shown_for(b"a\r\nb", "MultiEdit", edits=edits) == ("", "a\r\nb", "c\r\n\r\nc\r\n")


@pytest.mark.parametrize(
    ("name", "line", "hidden"),
    [
        *((name, "x", True) for name in (".env.local", "prod.env", ".ssh/config", "tls.key", "db-secrets.yaml")),
        ("settings.py", 'DB_PASSWORD = "hunter22"', True),
        ("compose.yaml", "  POSTGRES_PASSWORD: hunter22", True),
        ("app.json", '{"apiKey": "abc123"}', True),
        ("notes.md", "postgres://shop:hunter22@db/shop", True),
        ("tokens.py", "token = read_token(request)", False),
        ("environment.py", 'password = os.environ["PASSWORD"]', False),
        ("models.py", "    token: Token | None = None", False),
    ],
)
def test_a_file_with_secrets_is_not_shown(name, line, hidden):
    _, before, after = shown_for(f"{line}\ncat\n".encode(), name=name, old_string="cat", new_string="cow")
    assert (before, after) == (("cat", "cow") if hidden else (f"{line}\ncat\n", f"{line}\ncow\n"))
