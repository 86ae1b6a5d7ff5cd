"""The first schema."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def _table(name: str, key: str, **kinds: str) -> None:
    """Each keyword is a type, and lists its columns. A `?` marks one that may be null."""
    types: dict[str, Any] = {
        "text": sa.Text(),
        "integer": sa.BigInteger(),
        "real": sa.Double(),
        "boolean": sa.Boolean(),
    }
    columns: list[sa.Column[Any]] = [
        sa.Column(column.rstrip("?"), types[kind], nullable=column.endswith("?"), autoincrement=False)
        for kind, names in kinds.items()
        for column in names.split()
    ]
    rowid = name not in ("votes", "attempts", "effects")
    op.create_table(f"signoff_{name}", *columns, sa.PrimaryKeyConstraint(*key.split()), sqlite_with_rowid=rowid)


def _index(table: str, name: str, columns: str, where: str | None, *, unique: bool = False) -> None:
    partial = sa.text(where) if where else None
    table = f"signoff_{table}"
    op.create_index(
        f"{table}_{name}", table, columns.split(), unique=unique, sqlite_where=partial, postgresql_where=partial
    )


def upgrade() -> None:
    _table(
        "tasks",
        "tenant id",
        integer="chain_length epoch taken_at_seq? rejections resume_failures",
        real="created_at lease_until? resume_at?",
        boolean="vouched woken",
        text="tenant id actor chain_head agent? goal? parent_id? control holder? lease_id? brief? cause? "
        "checkpoint? resume? resumer?",
    )
    _index("tasks", "children", "tenant parent_id", "parent_id IS NOT NULL")
    _index("tasks", "held", "tenant id", "control IN ('draining', 'human', 'paused')")
    _index("tasks", "leases", "lease_until", "lease_until IS NOT NULL")
    _index("tasks", "recent", "tenant created_at id", "id != ''")
    _index("tasks", "resumes", "resume_at", "resume_at IS NOT NULL")
    _table(
        "actions",
        "id",
        integer="first_seq epoch revision targets item attempt checks",
        real="created_at risk expires_at? valid_until? due_at? counted_at? "
        "approved_at? consumed_at? ended_at? erased_at? inbox_rank?",
        boolean="vouched",
        text="id tenant task_id actor tool state origin agent? tool_version? code? detail? note? warnings "
        "call_key? live_key? input_hash? args_hash? tool_call_id? trace_id? link? previous_id? next_id? "
        "editors purpose? amends_id? plan_hash? policy_version? tier? terms_json? summary? gist? amount? "
        "currency? batch? idempotency_key? effect_key? twin_seen? waiver? question_id? operation_id? result? "
        "attention? hosted? traceparent? audience? confirmer?",
    )
    _index("actions", "attention", "tenant id", "attention IS NOT NULL")
    _index("actions", "counted", "tenant tool counted_at", "counted_at IS NOT NULL")
    _index("actions", "due", "due_at", "due_at IS NOT NULL")
    _index("actions", "history", "tenant id", "first_seq > 0")
    _index("actions", "key", "tenant task_id live_key", "live_key IS NOT NULL", unique=True)
    _index("actions", "open", "tenant task_id", "ended_at IS NULL")
    _index("actions", "ready", "id", "state IN ('planning', 'approved')")
    _index("actions", "task", "task_id tenant id", None)
    _index("actions", "twins", "effect_key id", "effect_key IS NOT NULL")
    waits = "state = 'awaiting_approval'"
    _index("actions", "waiting", "tenant audience inbox_rank expires_at id", waits)
    _index("actions", "own", "tenant confirmer inbox_rank expires_at id", f"{waits} AND confirmer IS NOT NULL")
    for name in ("operation_id", "trace_id", "tool_call_id"):
        _index("actions", name, name, f"{name} IS NOT NULL")
    _table("sightings", "action_id person", real="at", text="action_id person")
    _table("plans", "action_id", text="action_id envelope sealed?")
    _table("schemas", "digest", text="digest body")
    _table(
        "votes",
        "action_id subject person",
        real="at",
        boolean="approve",
        text="action_id subject person plan_hash roles channel reason? stands_for?",
    )
    _table(
        "attempts",
        "action_id item number",
        integer="item number",
        real="started_at ended_at?",
        text="action_id executor outcome? detail?",
    )
    _table("items", "action_id item", integer="item", text="action_id state detail? result? operation_id? versions?")
    _index("items", "operation_id", "operation_id", "operation_id IS NOT NULL")
    _table("effects", "key", text="key holder? applied?")
    _table(
        "events",
        "tenant task_id seq",
        integer="seq",
        real="at notice_at?",
        text="tenant task_id kind layer who action_id? plan_hash? salt? payload? commitment link",
    )
    _index("events", "feed", "tenant at task_id seq", "seq > 0")
    _index("events", "outbox", "notice_at", "notice_at IS NOT NULL")
    _table(
        "people",
        "tenant id",
        real="away_until?",
        boolean="disabled",
        text="tenant id roles_json delegate? covers? on_call?",
    )
    _table("policies", "version", text="version body")
    _table("settings", "name", text="name value")
    _table(
        "questions",
        "id",
        real="created_at expires_at ended_at?",
        text="id tenant task_id kind state text asked_by actor body to_role? sealed? action_id? call_key? "
        "live_key? input_hash? code? answer? answered_by? adopted_id?",
    )
    _index("questions", "key", "tenant task_id live_key", "live_key IS NOT NULL", unique=True)
    _index("questions", "open", "expires_at", "ended_at IS NULL")
    _index("questions", "task", "tenant task_id id", None)
    _index("questions", "role", "tenant to_role expires_at id", "ended_at IS NULL AND to_role IS NOT NULL")
    _index("questions", "actor", "tenant actor expires_at id", "ended_at IS NULL AND to_role IS NULL")
    _table("requests", "tenant task_id id", text="tenant task_id id subject_id input_hash?")
    _table(
        "grants",
        "id",
        integer="epoch uses used",
        real="created_at expires_at revoked_at?",
        text="id tenant task_id tool condition person",
    )
    _index("grants", "task", "tenant task_id", None)
    _table(
        "tokens", "id", real="created_at expires_at? revoked_at?", text="id digest tenant kind name scope created_by"
    )
    _index("tokens", "digest", "digest", None, unique=True)
    _index("tokens", "holder", "tenant name", None)
    _table(
        "logins", "tenant person", integer="failures", real="locked_until?", text="tenant person password? identity?"
    )
    _index("logins", "identity", "identity", "identity IS NOT NULL", unique=True)
    _table(
        "reviews",
        "action_id",
        real="at reviewed_at?",
        text="action_id tenant person reason reviewers reviewed_by? finding?",
    )
    _index("reviews", "open", "tenant at", "reviewed_at IS NULL")
    _table(
        "channels",
        "id",
        real="created_at sent_at?",
        boolean="disabled",
        text="id tenant name kind sealed routing problem?",
    )
    _index("channels", "name", "tenant name", None, unique=True)
    _table("contacts", "channel_id person", text="channel_id person address")
    _index("contacts", "address", "channel_id address", None)
    _table(
        "deliveries",
        "id",
        integer="seq failures",
        real="due_at? sent_at?",
        boolean="urgent",
        text="id channel_id tenant task_id topic people person? action_id? problem? copy?",
    )
    _index("deliveries", "copies", "action_id", "copy IS NOT NULL")
    _index("deliveries", "due", "channel_id due_at", "due_at IS NOT NULL")
    _index("deliveries", "sent", "channel_id sent_at", "sent_at IS NOT NULL")
