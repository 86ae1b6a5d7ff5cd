from datetime import timedelta

import pytest

from signoff import Gate
from signoff.policy import file
from tests.support import Shop, refused

POLICY = """\
# 退款
never:
  - {name: no-drops, tools: ["db.drop_*"], when: 'environment == "production"'}
rules:
  - name: big
    tools: [refund]
    when: amount > 10000
    approvers: [finance, risk]
tiers:
  L2: {decide_within: 1h}
"""


def version(policy):
    return file.parse(file.read(policy)).version


@pytest.mark.parametrize(
    "saved",
    [
        POLICY.encode("utf-8-sig"),
        POLICY.encode("utf-16"),
        POLICY.replace("\n", "\r\n").encode(),
        POLICY.replace("\n", "  \n\n").encode(),
        POLICY.replace("L2", "l2").replace("1h", "60 Min").replace("[refund]", "refund").encode(),
        f"---\n{POLICY}allow:\n  # nothing yet".encode(),
    ],
    ids=["bom", "utf-16", "crlf", "blanks", "spelling", "empty section"],
)
def test_a_file_means_the_same_however_it_is_saved(tmp_path, saved):
    (tmp_path / "clean.yaml").write_bytes(POLICY.encode())
    (tmp_path / "saved.yaml").write_bytes(saved)
    assert version("saved.yaml") == version("clean.yaml") != version({})


def test_full_width_letters_name_the_same_currency_and_tool():
    wide = "".join(chr(ord(letter) + 0xFEE0) for letter in "cny")
    policy = file.parse(file.read({"currency": wide, "never": [{"name": "no", "tools": [wide]}]}))
    assert policy.currency == "CNY" and policy.never[0].covers("cny")


def test_a_mapping_may_give_a_timedelta():
    short, spelt = ({"tiers": {"L3": {"decide_within": value}}} for value in (timedelta(hours=2), "2h"))
    assert version(short) == version(spelt) == version({"tiers": {"L3": {"decide_within": 7200}}})


@pytest.mark.parametrize(
    "policy", [{"retention": {"L2": 365}}, {"limits": [{"name": "few", "per": "task", "window": 24, "calls": 5}]}]
)
def test_a_retention_or_a_window_needs_its_unit_in_a_mapping_too(policy):
    with refused("invalid_policy", "could be seconds, minutes, hours or days"):
        version(policy)


@pytest.mark.parametrize(
    ("old", "new", "line", "fix"),
    [
        ("never:", "nevr:", 2, "Did you mean 'never'?"),
        ("    approvers", "    aprovers", 8, "Did you mean 'approvers'?"),
        ("decide_within", "decide_in", 10, "Did you mean 'decide_within'?"),
        ("tiers:", "rules:", 9, "Keep one"),
        ("    approvers", "    when: 'true'\n    approvers", 8, "Keep one"),
        ("    approvers", "    <<: {tier: L3}\n    when: 'true'\n    approvers", 9, "Keep one"),
        ("name: big", "name: no-drops", 5, "used twice"),
        ("name: big", "tier: L3", 5, "Add `name`"),
        ("name: big", "name: 2024", 5, "in quotes"),
        ("amount > 10000", "amout > 10000", 7, "Did you mean 'amount'?"),
        ("amount > 10000", "amount > 1 and targets > 1", 7, "Write && for 'and'"),
        ("amount > 10000", "amount = 1", 7, "Write =="),
        ("amount > 10000", "amount\xa0> 1", 7, "It holds U+00A0 NO-BREAK SPACE."),
        ("amount > 10000", "currency == “USD”", 7, "It holds U+201C LEFT DOUBLE QUOTATION MARK."),
        ("amount > 10000", "actor", 7, "true or false"),
        ("amount > 10000", "", 7, "remove the key"),
        ("amount > 10000", "!reversible", 7, "quotes"),
        ("amount > 10000", "! reversible", 7, "quotes"),
        ("[refund]", "refund, email", 6, "in brackets"),
        ("[refund]", "[]", 6, "at least 1"),
        ("[refund]", "[*]", 6, "quotes"),
        ("    tools: [r", "\ttools: [r", 6, "spaces"),
        ("approvers: [finance, risk]", "tier: L4", 8, "'L3'"),
        ("approvers: [finance, risk]", "instead: email", 5, "changes nothing"),
        ("amount > 10000", "targets.exists(t, t == 1)", 7, "targets (a count)"),
        ("amount > 10000", "amount > '5'", 7, "'>' does not work on (number, string)"),
        ("amount > 10000", "1 < amount < 9", 7, "types do not fit"),
        ("amount > 10000", "amount * 2", 7, "true or false"),
        ("amount > 10000", "reversible == True", 7, "Write true"),
        ("amount > 10000", "actor.startswith('a')", 7, "Did you mean 'startsWith'?"),
        ("amount > 10000", "actor.matches('(')", 7, "regular expression"),
        ("amount > 10000", "actor not in ['a']", 7, "Write !(actor in"),
        ("tiers:", "currency: CNY.\ntiers:", 9, "one code alone"),
        ("name: big", "name:\xa0big", 6, "no-break space"),
        ("1h", "soon", 10, "15m"),
        ("1h", "30", 10, "30s, 30min, 30h or 30d"),
        ("1h", "6M", 10, "6min for minutes, or 183d for months"),
        ("tiers:", "retention: {L2: 365}\ntiers:", 9, "365d"),
        ("tiers:", "retention: {L2: 6m}\ntiers:", 9, "minutes or months"),
        ("tiers:", "limits: [{name: few, per: task, window: 24, calls: 5}]\ntiers:", 9, "24h"),
        ("L2: {decide_within: 1h}", "L3: {approvers: [boss]}", 10, "at least 2"),
        ("L2: {decide_within: 1h}", "L2: 5", 10, "mapping"),
        ("  - {name: no", "  {name: no", 2, "must be a list"),
        ("tiers:", "allow: [{name: all, tools: ['*'], tier: L0}]\ntiers:", 9, "too wide"),
    ],
)
def test_a_mistake_is_reported_with_its_line_and_the_likely_fix(tmp_path, db, old, new, line, fix):
    (tmp_path / "policy.yaml").write_bytes(POLICY.replace(old, new).encode())
    with refused("invalid_policy") as caught:
        Gate(db, policy="policy.yaml")
    assert f"policy.yaml, line {line}:" in str(caught.value)
    assert fix in str(caught.value)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "Cannot read"),
        (POLICY.encode("gbk"), "UTF-8"),
        (b"- a", "mapping"),
        (b"#" * 2**21, "1 MiB"),
        (b"{}\n---\n{}", "second YAML document"),
    ],
    ids=["missing", "gbk", "a list", "huge", "two"],
)
def test_a_file_that_is_no_policy_is_refused_with_the_cause(tmp_path, db, content, cause):
    if content:
        (tmp_path / "policy.yaml").write_bytes(content)
    with refused("invalid_policy", cause):
        Gate(db, policy="policy.yaml")


def test_a_name_that_matches_no_tool_is_pointed_out_at_first_use(tmp_path, open_gate, caplog):
    (tmp_path / "policy.yaml").write_bytes(POLICY.replace("[refund]", "[refnud]").encode())
    gate = open_gate(policy="policy.yaml")
    Shop(gate)
    gate.task("t", "alice")
    assert "line 6: rules[0].tools: 'refnud' matches no tool. Did you mean 'refund'?" in caplog.text
