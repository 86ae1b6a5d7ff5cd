import json
import shutil
import signal
import sqlite3
import subprocess
import threading
from contextlib import closing
from pathlib import Path

import pytest
from typer.testing import CliRunner

from signoff import Applied, Execution, Gate, NoEffect, NotApplied, NotSeen, Preview, SignoffError, Target
from signoff.backup import backup, restore, restore_in_place
from signoff.cli import app
from signoff.engine import sign_in
from signoff.engine.identity import logins, tokens
from tests import postgres
from tests.audit.exports import check, exported
from tests.forked import PYTHON
from tests.marks import sqlite_only
from tests.support import EMAIL, REFUND, Shop, activate, approve, chain, first_break, refused


class Machine:
    """Takes a backup, and later goes back to it as an operator would on this kind of database."""

    def __init__(self, db, gate, open_gate, clock):
        self.db, self.gate, self.open_gate, self.clock = db, gate, open_gate, clock
        self.is_postgres = "://" in db

    def back_up(self):
        if self.is_postgres:
            self._run("pg_dump", "--format=custom", "--file=backup", "--schema", self.db.rpartition("%3D")[2])
        else:
            backup("backup", db=self.db)

    def go_back(self):
        self.gate.close()
        if self.is_postgres:
            self._run("pg_restore", "--clean", "--if-exists", "--single-transaction", "backup")
            self.report = restore_in_place(db=self.db, clock=self.clock)
        else:
            self.report = restore("backup", db=self.db, replace=True, clock=self.clock)
        self.gate = self.open_gate()
        return self.gate, self.gate.task("ticket-1")

    def _run(self, program, *args):
        folder = (postgres.programs() / "initdb").resolve().parent
        subprocess.run([shutil.which(program, path=folder) or program, "--dbname", self.db, *args], check=True)


@pytest.fixture
def machine(db, gate, open_gate, clock):
    return Machine(db, gate, open_gate, clock)


def let_time_pass(gate, clock):
    for _ in range(10):
        gate.tick()
        clock.advance(60)


@pytest.mark.parametrize("later", [0, "2d"])
def test_an_approval_used_after_the_backup_is_in_doubt_and_is_never_sent_again(machine, gate, task, clock, later):
    before = Shop(gate, dedupes_for="30d")
    action = approve(gate, task.call("refund", REFUND, key="k"))
    machine.back_up()
    assert action.wait().state == "succeeded"
    clock.advance(later)
    gate, task = machine.go_back()
    after = Shop(gate, dedupes_for="30d")
    assert machine.report.in_doubt == (action.id,)
    assert task.call("refund", REFUND, key="k").state == "outcome_unknown"
    assert task.call("refund", REFUND, key="new").code == "unsettled_twin"
    let_time_pass(gate, clock)
    (case,) = gate.recovery()
    assert (case.action.state, [attempt.executor for attempt in case.attempts]) == ("needs_recovery", ["restore"])
    assert (len(before.effects), after.effects) == (1, [])
    assert first_break(chain(gate)) is None
    assert chain(gate, "", "")[-1].kind == "restore.finished"


@pytest.mark.parametrize(("answer", "state"), [(Applied("re_1"), "succeeded"), (NotApplied(), "failed")])
def test_a_reconciler_settles_a_restored_action_under_its_old_key(machine, gate, task, answer, state):
    Shop(gate).refund.reconcile(lambda: NotSeen())
    action = approve(gate, task.call("refund", REFUND))
    machine.back_up()
    gate, _ = machine.go_back()

    @Shop(gate).refund.reconcile
    def _(run: Execution):
        return answer if run.idempotency_key == action.idempotency_key else NotSeen()

    gate.tick()
    assert gate.action(action.id).state == state


def test_an_outcome_that_was_unknown_already_is_not_resent_even_if_the_clock_goes_back(machine, gate, task, clock):
    Shop(gate, dedupes_for="24h").fail_before.append(TimeoutError())
    action = approve(gate, task.call("refund", REFUND)).wait()
    machine.back_up()
    clock.advance(600)
    machine.go_back()
    clock._now -= 500
    shop = Shop(machine.gate, dedupes_for="24h")
    machine.gate.tick()
    assert (machine.gate.action(action.id).state, shop.effects) == ("needs_recovery", [])


def test_old_votes_cannot_be_topped_up_and_asking_again_warns(machine, gate, shop, task):
    action = approve(gate, task.call("refund", REFUND, key="k"), "bob")
    machine.back_up()
    approve(gate, action, "sue").wait()
    gate, task = machine.go_back()
    Shop(gate)
    replayed = task.call("refund", REFUND, key="k")
    assert (replayed.state, replayed.code, machine.report.cancelled) == ("cancelled", "restored", (action.id,))
    assert "Not executed" not in replayed.message
    with pytest.raises(SignoffError, match="cancelled"):
        approve(gate, action, "sue")
    for again in task.retry(action.id), gate.task("other", "alice").call("refund", REFUND):
        assert (again.state, again.votes) == ("awaiting_approval", ())
        assert any("may have been done already" in warning for warning in again.warnings)


def test_an_edit_that_had_no_plan_yet_is_cancelled_and_its_retry_warns(machine, shop, task, open_gate):
    first = task.call("refund", REFUND)
    with open_gate() as without_tools:
        edit = without_tools.edit(first.id, by="alice", args=REFUND | {"amount": "5"})
    assert edit.state == "planning"
    machine.back_up()
    gate, task = machine.go_back()
    Shop(gate)
    assert machine.report.cancelled == (edit.id,)
    assert "may have been done already" in task.retry(edit.id).warnings[0]


def test_the_effect_stays_locked_until_every_approved_twin_is_settled(machine, gate, shop, task):
    twins = [approve(gate, task.call("email", EMAIL, key=key)) for key in "ab"]
    machine.back_up()
    gate, task = machine.go_back()
    Shop(gate)
    for twin in twins:
        assert task.call("email", EMAIL, key="c").code == "unsettled_twin"
        assert gate.resolve(twin.id, by="bob", outcome="failed", evidence="Not in the log.").state == "failed"
    assert task.call("email", EMAIL, key="c").state == "awaiting_approval"


def mailer(gate, send):
    @gate.tool(effects={"external"}, batch="items")
    def mail(run: Execution) -> None:
        send(run.targets[0].id)

    mail.preview(lambda: Preview("Mail all", targets=[Target("person", n) for n in range(4)]))


@pytest.mark.parametrize("at_item", [None, 1])
def test_the_later_items_of_a_batch_are_not_offered_as_unsent(machine, gate, task, at_item):
    mailer(gate, lambda item: item == at_item and machine.back_up())
    action = approve(gate, task.call("mail", {}))
    if at_item is None:
        machine.back_up()
    assert action.wait().state == "succeeded"
    gate, task = machine.go_back()
    sent = []
    mailer(gate, sent.append)
    settled = gate.resolve(action.id, by="olga", outcome="succeeded", evidence="This item is in the log.")
    done = 1 if at_item is None else 2
    assert settled.state == "partial"
    assert [item.state for item in settled.items] == ["succeeded"] * done + ["unknown"] * (4 - done)
    with refused("not_retriable"):
        task.retry(action.id)
    assert (task.call("mail", {}, key="new").code, sent) == ("unsettled_twin", [])


def test_a_backup_taken_in_the_pause_before_a_retry_does_not_prove_no_effect(machine, gate, shop, task, clock):
    shop.fail_before.append(NoEffect("busy", retry=True))
    action = approve(gate, task.call("refund", REFUND))
    clock.advance = lambda _: machine.back_up()
    assert action.wait().state == "succeeded"
    gate, _ = machine.go_back()
    (case,) = gate.recovery()
    assert [attempt.outcome for attempt in case.attempts] == ["no_effect", "unknown"]


def test_a_restore_in_place_that_is_cut_short_keeps_gates_out_until_it_is_run_again(db, gate, shop, task, monkeypatch):
    ids = tuple(approve(gate, task.call("email", EMAIL | {"body": body})).id for body in "ab")
    gate.close()
    with monkeypatch.context() as patch:
        patch.setattr("signoff.engine.maintenance.restore.administration", lambda _: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            restore_in_place(db=db)
    with refused("not_restored"):
        Gate(db)
    assert restore_in_place(db=db).in_doubt == ids
    with Gate(db) as again:
        assert [len(case.attempts) for case in again.recovery()] == [1, 1]


def test_a_restore_in_place_does_not_set_up_an_empty_database(blank_db):
    for _ in range(2):
        with refused("no_database"):
            restore_in_place(db=blank_db)


@pytest.fixture
def sent_since(db, gate, shop, task):
    """`backup` shows this action as approved. The database, which is closed, knows that it succeeded."""
    action = approve(gate, task.call("refund", REFUND))
    backup("backup", db=db)
    action.wait()
    gate.close()
    return action.id


def state_in(db, action_id):
    with Gate(db) as gate:
        return gate.action(action_id).state


@sqlite_only
def test_a_backup_that_is_merely_copied_into_place_does_not_open(sent_since):
    shutil.copy("backup", "copied.db")
    with refused("not_restored", "signoff restore"):
        Gate("copied.db")
    restore_in_place(db="copied.db")
    assert state_in("copied.db", sent_since) == "outcome_unknown"


@sqlite_only
def test_a_backup_taken_during_writes_is_one_private_and_consistent_file(db, gate, shop, task):
    started, stop = threading.Event(), threading.Event()

    def write():
        while not stop.is_set():
            task.call("tag", {"order_id": "A1"})
            started.set()

    (writer := threading.Thread(target=write)).start()
    try:
        assert started.wait(30)
        files = [backup(f"odd #{n}?%.db", db=db) for n in range(3)]
    finally:
        stop.set()
        writer.join()
    assert sorted(Path.cwd().glob("*odd*")) == files
    for n, file in enumerate(files):
        assert file.stat().st_mode & 0o777 == 0o600
        restore(file, db=f"{n}.db")
        with Gate(f"{n}.db") as restored:
            events = chain(restored)
            assert first_break(events) is None
            assert sum(event.kind == "action.proposed" for event in events) == len(restored.actions()) > 0


@sqlite_only
def test_nothing_is_overwritten_by_mistake(db, sent_since):
    with refused("already_exists"):
        backup("backup", db=db)
    with refused("already_exists", "--replace"):
        restore("backup", db=db)
    with refused("already_exists", "--in-place"):
        restore(db, db=db, replace=True)
    with Gate(db), refused("database_in_use"):
        restore("backup", db=db, replace=True)
    assert state_in(db, sent_since) == "succeeded"
    kept = restore("backup", db=db, replace=True).replaced
    with refused("not_restored"):
        Gate(kept)
    restore(kept, db=db, replace=True)
    assert state_in(db, sent_since) == "succeeded"


@sqlite_only
def test_a_bad_backup_or_the_wrong_key_changes_nothing(db, sent_since, monkeypatch):
    whole = Path("backup").read_bytes()
    shutil.copy("backup", "newer")
    with closing(sqlite3.connect("newer", isolation_level=None)) as newer:
        newer.execute("UPDATE signoff_version SET version_num = '9999'")
    holed = whole[:8192] + bytes(4096) + whole[12288:]
    for name, data in {"empty": b"", "text": b"hello" * 100, "cut": whole[: len(whole) // 2], "holed": holed}.items():
        Path(name).write_bytes(data)
        with refused("invalid_backup"):
            restore(name, db=db, replace=True)
    with refused("database_too_new"):
        restore("newer", db=db, replace=True)
    with refused("not_found"):
        restore("missing", db=db, replace=True)
    Path("other.key").write_text("ab" * 32)
    for key in "other.key", "missing.key":
        with monkeypatch.context() as patch, refused("wrong_key"):
            patch.setenv("SIGNOFF_KEY_FILE", key)
            restore("backup", db=db, replace=True)
    assert state_in(db, sent_since) == "succeeded"
    assert Path("backup").read_bytes() == whole
    assert not [file for litter in ("*.part*", "*replaced*", "missing.key") for file in Path.cwd().glob(litter)]


@sqlite_only
@pytest.mark.parametrize("left", [None, b"damaged" * 1000], ids=["deleted", "damaged"])
def test_the_log_of_a_lost_database_is_not_applied_to_the_restored_one(db, gate, shop, task, left):
    action = approve(gate, task.call("refund", REFUND))
    backup("backup", db=db)
    action.wait()
    shutil.copy(f"{db}-wal", "lost.db-wal")
    if left:
        Path("lost.db").write_bytes(left)
    restore("backup", db="lost.db", replace=bool(left))
    assert state_in("lost.db", action.id) == "outcome_unknown"


@sqlite_only
def test_a_database_behind_a_link_is_replaced_where_it_is(db, sent_since):
    Path("link.db").symlink_to(db)
    Path(db).chmod(0o640)
    restore("backup", db="link.db", replace=True)
    assert (Path("link.db").is_symlink(), Path(db).stat().st_mode & 0o777) == (True, 0o640)
    assert state_in(db, sent_since) == "outcome_unknown"


KILLED = """
import os, signal, sys
from signoff.backup import restore
sys.addaudithook(lambda event, args: event == sys.argv[2] and str(args[1]).endswith(sys.argv[3])
                 and os.kill(os.getpid(), signal.SIGKILL))
restore("backup", db=sys.argv[1], replace=True)
"""


@sqlite_only
@pytest.mark.parametrize("step", [("os.link", "Z"), ("os.rename", "signoff.db")], ids=["set aside", "swap"])
def test_a_restore_that_is_killed_half_way_leaves_nothing_to_run_and_can_be_repeated(db, sent_since, step):
    assert subprocess.run([PYTHON, "-c", KILLED, db, *step]).returncode == -signal.SIGKILL
    with refused("not_restored"):
        Gate(db)
    restore("backup", db=db, replace=True)
    assert state_in(db, sent_since) == "outcome_unknown"


def test_what_cannot_be_backed_up_is_named():
    with refused("invalid_database", "pg_dump"):
        backup("backup", db="postgresql:///shop")
    with refused("no_database"):
        backup("backup", db="typo.db")
    Gate("signoff.db").close()
    with refused("store_unavailable", "Check the folder"):
        backup("missing/backup")
    assert not Path("typo.db").exists()


@sqlite_only
def test_the_commands_report_what_became_of_each_action(db, gate, shop, task):
    approved, waiting = approve(gate, task.call("refund", REFUND)), task.call("email", EMAIL)
    assert "key file" in CliRunner().invoke(app, ["backup", "b.db", "--db", db]).output
    said = CliRunner().invoke(app, ["restore", "b.db", "--db", "one.db"]).output
    assert said.index("In doubt") < said.index(approved.id) < said.index("Cancelled") < said.index(waiting.id)
    data = json.loads(CliRunner().invoke(app, ["restore", "--in-place", "--db", "b.db", "--json"]).output)
    assert data == {"in_doubt": [approved.id], "cancelled": [waiting.id], "revoked_tokens": [], "replaced": None}
    for words in [], ["b.db", "--in-place"]:
        assert "[invalid_arguments]" in CliRunner().invoke(app, ["restore", *words]).stderr


def test_a_grant_that_was_used_up_after_the_backup_is_not_revived(open_gate, machine, shop, task):
    with open_gate() as admin:
        activate(admin, {"grants": [{"name": "mail", "tools": ["email"]}]})
    task.grant("email", by="alice", when="true", lasting="1h", uses=1)
    machine.back_up()
    assert task.call("email", EMAIL, key="k").state == "succeeded"

    gate, task = machine.go_back()
    again = Shop(gate)

    assert (task.state().control, task.state().cause) == ("paused", "restored")
    task.resume(by="olga")
    assert task.call("email", EMAIL, key="k").state == "awaiting_approval"
    assert again.effects == []


def test_a_resume_handler_does_not_take_its_later_steps_again(machine, task, clock):
    task.checkpoint({"step": 1}, resume="go-on")
    machine.back_up()

    gate, task = machine.go_back()
    runs = []
    gate.on_resume("go-on")(lambda task, data: runs.append(data))
    clock.advance("1h")
    gate.tick()

    assert (runs, task.status) == ([], "paused")


def set_password(gate, name, password):
    return sign_in.accept(gate._core, logins.invite(gate._core, "default", name), password)


def test_a_restore_ends_every_sign_in_and_invitation(machine, gate, task):
    task.checkpoint({})
    ended = [set_password(gate, "bob", "a long password"), logins.invite(gate._core, "default", "olga")]
    agent = gate.tokens.create(agent="bot")
    machine.back_up()
    gate, _ = machine.go_back()
    assert [tokens.authenticate(gate._core, each.secret, tokens.PERSONAL) for each in ended] == [None, None]
    kept = bool(tokens.authenticate(gate._core, agent.secret)), sign_in.has_password(gate._core, "default", "bob")
    assert kept == (not machine.is_postgres,) * 2


@sqlite_only
@pytest.mark.parametrize("way", ["in place", "lost", "older"])
def test_no_credential_is_kept_where_nothing_shows_that_it_is_still_good(db, gate, clock, way):
    backup("older", db=db)
    set_password(gate, "bob", "a leaked password")
    made = [gate.tokens.create(agent="bot"), gate.tokens.create(person="bob"), gate.tokens.create(app="a", tenant="t")]
    backup("backup", db=db)
    if way == "in place":
        report = restore_in_place(db=(place := "backup"), clock=clock)
    else:
        report = restore("backup", db=(place := way), replace=True, clock=clock)
    assert set(report.revoked_tokens) == {each.id for each in made}
    with Gate(place, clock=clock) as restored:
        assert not any(tokens.authenticate(restored._core, each.secret) for each in made)
        assert not sign_in.has_password(restored._core, "default", "bob")
        assert set_password(restored, "bob", "a better password")


@sqlite_only
def test_access_that_was_withdrawn_after_the_backup_stays_withdrawn(machine, gate, task):
    task.checkpoint({})
    gate.people.add("eve", ["approver", "auditor"])
    set_password(gate, "eve", "a leaked password")
    leaked, kept = gate.tokens.create(agent="bot"), gate.tokens.create(agent="other")
    machine.back_up()
    gate.tokens.revoke(leaked.id)
    gate.people.disable("bob")
    gate.people.add("eve", ["auditor", "admin"])
    set_password(gate, "eve", "a better password")
    gate.freeze(by="olga", reason="An incident.")

    gate, _ = machine.go_back()
    people = {each.id: each for each in gate.people.list()}
    assert people["bob"].disabled and people["eve"].roles == {"auditor"} and not people["eve"].disabled
    assert not tokens.authenticate(gate._core, leaked.secret) and tokens.authenticate(gate._core, kept.secret)
    with refused("wrong_password"):
        sign_in.by_password(gate._core, "default", "eve", "a leaked password")
    assert [each.reason for each in gate.freezes()] == ["An incident."]
    check(gate, exported(gate))


@sqlite_only
def test_a_replaced_database_that_is_older_than_the_backup_withdraws_nothing(gate, db):
    gate.people.disable("bob")
    backup("older", db=db)
    gate.people.enable("bob")
    backup("newer", db=db)
    gate.close()
    restore("newer", db="older", replace=True)
    with closing(sqlite3.connect("older")) as restored:
        assert restored.execute("SELECT disabled FROM signoff_people WHERE id = 'bob'").fetchall() == [(0,)]
