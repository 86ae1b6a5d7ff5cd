"""A small history with every kind of approval, and ways to export, check and forge it."""

import io
import json

from signoff.audit import records
from signoff.audit.verify import verify
from signoff.engine.maintenance import export
from signoff.model import events, times
from signoff.model.records import Event
from tests.support import EMAIL, REFUND, Shop, approve


def busy(gate, clock):
    """Three executions in two tasks, and a rejection. Returns the refund."""
    Shop(gate)
    first, second = (gate.task(id, actor="alice", goal="Call 李娜 back") for id in ("ticket-1", "ticket-2"))
    first.call("tag", {"order_id": "A1"})
    refund = first.call("refund", REFUND, key="refund")
    clock.advance(60)
    refund = approve(gate, refund).wait(timeout=0)
    gate.reject(second.call("email", EMAIL).id, by="bob", reason="Wrong customer.")
    approve(gate, second.call("email", EMAIL | {"to": "wu@example.com"})).wait(timeout=0)
    return refund


def exported(gate, *scope):
    return b"".join(export.lines(gate._core, *scope))


def check(gate, data, **options):
    return verify(io.BytesIO(data), [gate.public_key], **options)


def rewritten(gate, data, change, *, sign=None, relink=True):
    """What someone with the key can do: change the records, and make each link, sum and seal again."""
    write = records.Writer(sign or gate._core.keys.signer.sign).line
    found = [json.loads(line) for line in data.splitlines()]
    lines, link, seq = [], events.GENESIS, 0
    for record in change(found) or found:
        members = {name: value for name, value in record.items() if name not in ("record", "sum", "signature")}
        if record["record"] == "event" and relink:
            members["seq"] = seq = seq + 1
            if members["payload"] is not None:
                members["commitment"] = events.commitment(members["salt"], members["payload"])
            members["link"] = link = events.link(link, Event(**members | {"at": times.from_iso(members["at"])}))
        elif record["record"] == "seal" and relink:
            members |= {"length": seq, "link": link}
            link, seq = events.GENESIS, 0
        lines.append(write(record["record"], **members))
    return b"".join(lines)
