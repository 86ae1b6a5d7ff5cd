import threading

from signoff import Gate
from signoff.store.wakeups import ANY, topic
from tests.marks import postgres_only
from tests.support import EMAIL, approve, sql

APPROVE = """
    import sys, signoff
    with signoff.Gate(sys.argv[1]) as gate:
        gate.approve(sys.argv[2], by="alice", plan_hash=sys.argv[3])
"""


def waiting_email(gate):
    gate.tool(lambda to, body: "sent", name="email", effects={"external"})
    return gate.task("ticket-1", actor="alice").call("email", EMAIL)


def test_another_process_s_commit_wakes_those_who_watch_its_task_and_no_others(db, open_gate, python):
    gate = open_gate(clock=None)
    action, wakeups = waiting_email(gate), gate._core.db.wakeups
    ours, every, other = threading.Semaphore(0), threading.Semaphore(0), threading.Semaphore(0)
    with wakeups.watch(topic("default", "ticket-1"), ours.release):
        assert ours.acquire(timeout=60), "everyone is woken once, when listening has begun"
        with wakeups.watch(ANY, every.release), wakeups.watch(topic("default", "ticket-2"), other.release):
            assert python(APPROVE, db, action.id, action.plan_hash).wait() == 0
            assert ours.acquire(timeout=60) and every.acquire(timeout=60)
            assert not other.acquire(blocking=False)


@postgres_only
def test_listening_resumes_after_its_connection_is_cut(db, open_gate):
    gate, other = open_gate(), open_gate()
    action, woken = waiting_email(other), threading.Semaphore(0)
    with gate._core.db.wakeups.watch(topic("default", "ticket-1"), woken.release):
        assert woken.acquire(timeout=60)
        cut = sql(other, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE query = 'LISTEN signoff'")
        assert (True,) in cut
        assert woken.acquire(timeout=60), "a commit may have been missed meanwhile"
        approve(other, action, "alice")
        assert woken.acquire(timeout=60)


def people(db):
    with Gate(db) as gate:
        return {name for (name,) in sql(gate, "SELECT id FROM signoff_people")}


def test_a_forked_child_s_commits_are_kept_when_its_parent_closes_the_gate(db, python):
    script = """
        import os, sys, threading, signoff

        gate = signoff.Gate(sys.argv[1])
        listening = threading.Event()
        with gate._core.db.wakeups.watch("*", listening.set):
            listening.wait()
        (child_wrote, tell_parent), (parent_closed, tell_child) = os.pipe(), os.pipe()
        if os.fork() == 0:
            gate.people.add("child-before", roles={"approver"})
            os.write(tell_parent, b".")
            os.read(parent_closed, 1)
            gate.people.add("child-after", roles={"approver"})
            os._exit(0)
        os.close(tell_parent)
        os.read(child_wrote, 1)
        gate.people.add("parent", roles={"approver"})
        gate.close()
        os.write(tell_child, b".")
        sys.exit(bool(os.wait()[1]))
    """
    assert python(script, db).wait() == 0
    assert people(db) == {"child-before", "parent", "child-after"}


def test_children_forked_while_a_thread_writes_can_write_and_leave_the_parent_its_connections(db, python):
    script = """
        import os, sys, threading, signoff

        gate, stop, failed = signoff.Gate(sys.argv[1]), threading.Event(), []
        threading.excepthook = failed.append

        def write():
            while not stop.wait(0.001):
                gate.people.add("thread", roles={"approver"})

        gate.people.add("thread", roles={"approver"})
        thread = threading.Thread(target=write)
        thread.start()
        for number in range(5):
            if os.fork() == 0:
                gate.people.add(f"child-{number}", roles={"approver"})
                gate.close()
                os._exit(0)
            os.wait()
        stop.set()
        thread.join()
        sys.exit(bool(failed))
    """
    assert python(script, db).wait() == 0
    assert people(db) == {"thread", *(f"child-{number}" for number in range(5))}
