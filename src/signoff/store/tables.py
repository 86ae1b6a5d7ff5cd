"""The tables, drawn from the record classes, with their keys and indexes."""

import dataclasses
import typing

import sqlalchemy as sa

from signoff.model import records as r

metadata = sa.MetaData()
BY_RECORD: dict[type, sa.Table] = {}

_TYPES: dict[type, type[sa.types.TypeEngine[typing.Any]]] = {
    str: sa.Text,
    int: sa.BigInteger,
    float: sa.Double,
    bool: sa.Boolean,
}


def _table(record: type, name: str, *key: str, narrow: bool = False) -> sa.Table:
    """SQLite keeps a `narrow` table's rows in its key's index, so that each change writes one page less."""
    hints = typing.get_type_hints(record)
    columns = []
    for field in dataclasses.fields(record):
        kind, *optional = typing.get_args(hints[field.name]) or [hints[field.name]]
        columns.append(sa.Column(field.name, _TYPES[kind](), nullable=bool(optional), autoincrement=False))
    # The prefix lets Signoff share a database with the application.
    table = BY_RECORD[record] = sa.Table(
        f"signoff_{name}", metadata, *columns, sa.PrimaryKeyConstraint(*key), sqlite_with_rowid=not narrow
    )
    return table


def _index(table: sa.Table, name: str, columns: str, where: str = "", *, unique: bool = False) -> None:
    partial = sa.text(where) if where else None
    on = (table.c[column] for column in columns.split())
    sa.Index(f"{table.name}_{name}", *on, unique=unique, sqlite_where=partial, postgresql_where=partial)


tasks = _table(r.TaskRow, "tasks", "tenant", "id")
actions = _table(r.ActionRow, "actions", "id")
plans = _table(r.PlanRow, "plans", "action_id")
schemas = _table(r.SchemaRow, "schemas", "digest")
votes = _table(r.VoteRow, "votes", "action_id", "subject", "person", narrow=True)
sightings = _table(r.SightingRow, "sightings", "action_id", "person")
attempts = _table(r.AttemptRow, "attempts", "action_id", "item", "number", narrow=True)
items = _table(r.ItemRow, "items", "action_id", "item")
effects = _table(r.Effect, "effects", "key", narrow=True)
totals = _table(r.TotalRow, "totals", "scope", "tool", "at", narrow=True)
met = _table(r.MetRow, "met", "scope", "digest", "origin", narrow=True)
events = _table(r.Event, "events", "tenant", "task_id", "seq")
people = _table(r.PersonRow, "people", "tenant", "id")
policies = _table(r.PolicyRow, "policies", "version")
settings = _table(r.Setting, "settings", "name")
questions = _table(r.QuestionRow, "questions", "id")
requests = _table(r.RequestRow, "requests", "tenant", "task_id", "id")
forms = _table(r.FormRow, "forms", "id")
grants = _table(r.GrantRow, "grants", "id")
tokens = _table(r.TokenRow, "tokens", "id")
logins = _table(r.LoginRow, "logins", "tenant", "person")
reviews = _table(r.ReviewRow, "reviews", "action_id")
channels = _table(r.ChannelRow, "channels", "id")
contacts = _table(r.ContactRow, "contacts", "channel_id", "person")
deliveries = _table(r.DeliveryRow, "deliveries", "id")
segments = _table(r.SegmentRow, "segments", "id")

# Indexes on open work are partial, so their size follows the backlog and not the history.
_index(actions, "key", "tenant task_id live_key", "live_key IS NOT NULL", unique=True)
# With the tenant first, SQLite would prefer this to the partial indexes, and read a tenant's whole history.
_index(actions, "task", "task_id tenant id")
# The condition is always true. It keeps SQLite from choosing this index for a query that does not state it.
HISTORY = "first_seq > 0"
_index(actions, "history", "tenant id", HISTORY)
_index(actions, "twins", "effect_key id", "effect_key IS NOT NULL")
_index(actions, "rejected", "effect_key tenant task_id id", "state = 'rejected'")
DECLINED = "state = 'rejected' AND code = 'declined'"
_index(actions, "declined", "tenant actor_folded ended_at", DECLINED)
IN_DOUBT = "(state = 'abandoned' OR state = 'needs_recovery' OR state = 'outcome_unknown')"
_index(actions, "doubt", "effect_key", IN_DOUBT)
_index(actions, "due", "due_at", "due_at IS NOT NULL")
_index(actions, "ready", "id", "state IN ('planning', 'approved')")
_WAITS = "state = 'awaiting_approval'"
_index(actions, "waiting", "tenant audience inbox_rank expires_at id", _WAITS)
_index(actions, "own", "tenant confirmer inbox_rank expires_at id", f"{_WAITS} AND confirmer IS NOT NULL")
_index(actions, "open", "tenant task_id", "ended_at IS NULL")
_index(actions, "attention", "tenant id", "attention IS NOT NULL")
_index(actions, "counted", "tenant tool counted_at", "counted_at IS NOT NULL")
_index(actions, "steps", "sequence_id step", "sequence_id IS NOT NULL")
_index(actions, "turn", "turn task_id place", "turn IS NOT NULL")
for _name in ("operation_id", "trace_id", "tool_call_id", "after_id"):
    _index(actions, _name, _name, f"{_name} IS NOT NULL")
_index(items, "operation_id", "operation_id", "operation_id IS NOT NULL")
# As with the actions' history, the condition is always true.
FEED = "seq > 0"
_index(events, "feed", "tenant at task_id seq", FEED)
_index(events, "outbox", "notice_at", "notice_at IS NOT NULL")
_index(questions, "key", "tenant task_id live_key", "live_key IS NOT NULL", unique=True)
_index(questions, "task", "tenant task_id id")
_index(questions, "open", "expires_at", "ended_at IS NULL")
_index(questions, "role", "tenant to_role expires_at id", "ended_at IS NULL AND to_role IS NOT NULL")
_index(questions, "actor", "tenant actor_folded expires_at id", "ended_at IS NULL AND to_role IS NULL")
_index(people, "folded", "folded tenant")
_index(forms, "at", "at")
_index(grants, "task", "tenant task_id")
_index(reviews, "open", "tenant at", "reviewed_at IS NULL")
_index(tokens, "digest", "digest", unique=True)
_index(tokens, "holder", "tenant name")
OF_APP = "kind = 'app'"
_index(tokens, "apps", "tenant", OF_APP)
_index(logins, "identity", "identity", "identity IS NOT NULL", unique=True)
# The condition keeps SQLite from choosing this for a query that has a narrower index.
_index(tasks, "recent", "tenant created_at id", "id != ''")
# For a list of three or more, as in `IN (a, b, c)`, SQLite would build a temporary table at every insert.
HELD = "(control = 'draining' OR control = 'human' OR control = 'paused')"
_index(tasks, "held", "tenant id", HELD)
# Its condition, too, keeps SQLite from choosing it for other queries.
OF_SOMEONE = "actor != ''"
_index(tasks, "actor", "tenant actor_folded id", OF_SOMEONE)
_index(tasks, "children", "tenant parent_id", "parent_id IS NOT NULL")
_index(tasks, "leases", "lease_until", "lease_until IS NOT NULL")
_index(tasks, "resumes", "resume_at", "resume_at IS NOT NULL")
_index(channels, "name", "tenant name", unique=True)
_index(contacts, "address", "channel_id address")
_index(deliveries, "due", "channel_id due_at", "due_at IS NOT NULL")
_index(deliveries, "sent", "channel_id sent_at", "sent_at IS NOT NULL")
_index(deliveries, "task", "task_id channel_id")
_index(deliveries, "copies", "action_id", "copy IS NOT NULL")
_index(segments, "order", "tenant high id low")
_index(segments, "through", "tenant through")
_index(segments, "blank", "tenant", "words IS NULL")
