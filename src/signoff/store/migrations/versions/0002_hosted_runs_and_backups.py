"""A hosted run keeps its own time limit, and what is still open follows today's rules."""

import json

import sqlalchemy as sa
from alembic import op

from signoff.model.names import fold

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("signoff_actions", sa.Column("own_policy", sa.Text()))
    op.add_column("signoff_attempts", sa.Column("report_within", sa.Double()))
    # A hosted call is known again by its arguments as they were given, and not with the schema's defaults.
    op.execute(
        "UPDATE signoff_actions SET live_key = replace(live_key, args_hash, input_hash) "
        "WHERE hosted IS NOT NULL AND call_key IS NULL AND live_key IS NOT NULL"
    )
    _narrow_backups(op.get_bind())
    op.add_column("signoff_grants", sa.Column("pins", sa.Text()))
    _leave_others_things_to_staff(op.get_bind())
    _note_a_role_named_actor(op.get_bind())
    op.add_column("signoff_tasks", sa.Column("taken_up", sa.Text()))
    _fold_names(op.get_bind())
    op.drop_index("signoff_tasks_held")
    held = sa.text("(control = 'draining' OR control = 'human' OR control = 'paused')")
    op.create_index("signoff_tasks_held", "signoff_tasks", ["tenant", "id"], sqlite_where=held, postgresql_where=held)
    own, by_actor = sa.text("actor != ''"), ["tenant", "actor_folded", "id"]
    op.create_index("signoff_tasks_actor", "signoff_tasks", by_actor, sqlite_where=own, postgresql_where=own)
    for table in ("signoff_actions", "signoff_questions"):
        op.add_column(table, sa.Column("outsider", sa.Text()))
    apps = sa.text("kind = 'app'")
    op.create_index("signoff_tokens_apps", "signoff_tokens", ["tenant"], sqlite_where=apps, postgresql_where=apps)
    _add_search_index()
    op.add_column("signoff_contacts", sa.Column("problem", sa.Text()))
    op.add_column("signoff_channels", sa.Column("destination", sa.Text()))
    op.add_column("signoff_channels", sa.Column("catch_up_at", sa.Double()))
    op.execute("UPDATE signoff_channels SET catch_up_at = created_at")
    op.create_index("signoff_deliveries_task", "signoff_deliveries", ["task_id", "channel_id"])
    op.create_table(
        "signoff_met",
        *(sa.Column(name, sa.Text(), primary_key=True) for name in ("scope", "digest", "origin")),
        sa.Column("task_id", sa.Text(), nullable=False),
        *(sa.Column(name, sa.Text()) for name in ("tool", "action_id")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "signoff_forms",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("at", sa.Double(), nullable=False),
        sa.Column("attempt", sa.Text(), nullable=False),
        sa.Column("answer", sa.Text()),
    )
    op.create_index("signoff_forms_at", "signoff_forms", ["at"])
    op.create_table(
        "signoff_totals",
        *(sa.Column(name, sa.Text(), primary_key=True) for name in ("scope", "tool")),
        sa.Column("at", sa.Double(), primary_key=True),
        sa.Column("sums", sa.Text(), nullable=False),
        sqlite_with_rowid=False,
    )
    for kind, names in (
        (sa.Text, "after_id order sequence_id turn"),
        (sa.Boolean, "waits followed"),
        (sa.BigInteger, "step place"),
    ):
        for name in names.split():
            op.add_column("signoff_actions", sa.Column(name, kind()))
    for name, columns, where in (
        ("after_id", "after_id", "after_id IS NOT NULL"),
        ("steps", "sequence_id step", "sequence_id IS NOT NULL"),
        ("turn", "turn task_id place", "turn IS NOT NULL"),
        ("rejected", "effect_key tenant task_id id", "state = 'rejected'"),
        ("declined", "tenant actor_folded ended_at", "state = 'rejected' AND code = 'declined'"),
        ("doubt", "effect_key", "(state = 'abandoned' OR state = 'needs_recovery' OR state = 'outcome_unknown')"),
    ):
        partial = sa.text(where)
        op.create_index(
            f"signoff_actions_{name}",
            "signoff_actions",
            columns.split(),
            sqlite_where=partial,
            postgresql_where=partial,
        )


def _note_a_role_named_actor(connection: sa.Connection) -> None:
    """Under schema 0001, `actor` in a policy's `approvers` was a role like any other."""
    held = connection.exec_driver_sql("SELECT roles_json FROM signoff_people").scalars()
    if any(fold(role) == "actor" for roles in held.all() for role in json.loads(roles)):
        connection.exec_driver_sql("INSERT INTO signoff_settings (name, value) VALUES ('actor_was_a_role', 'true')")


def _leave_others_things_to_staff(connection: sa.Connection) -> None:
    """Schema 0001 let an actor who is not enrolled confirm a change to what someone else owns."""
    staff = {(tenant, fold(id)) for tenant, id in connection.exec_driver_sql("SELECT tenant, id FROM signoff_people")}
    found = connection.exec_driver_sql(
        "SELECT id, tenant, actor, terms_json, warnings, envelope FROM signoff_actions JOIN signoff_plans "
        "ON action_id = id WHERE confirmer IS NOT NULL AND state IN ('awaiting_approval', 'approved')"
    )
    why = "It touches what belongs to someone else, so {actor} cannot confirm it. Staff decide."
    for id, tenant, actor, terms, warnings, envelope in found.all():
        owners = {target.get("owner") for target in json.loads(envelope)["preview"].get("targets", ())} - {None}
        if (tenant, fold(actor)) not in staff and any(fold(str(owner)) != fold(actor) for owner in owners):
            connection.execute(
                sa.text(
                    "UPDATE signoff_actions SET terms_json = :terms, confirmer = NULL, warnings = :said WHERE id = :id"
                ),
                {
                    "id": id,
                    "terms": json.dumps(json.loads(terms) | {"confirmer": None}),
                    "said": json.dumps([*json.loads(warnings), {"say": why, "with": {"actor": actor}}]),
                },
            )


def _fold_names(connection: sa.Connection) -> None:
    """Names keep their spelling, and queries compare a folded copy."""
    op.add_column("signoff_people", sa.Column("folded", sa.Text()))
    _fold(connection, "signoff_people", "id", "folded")
    for table in ("signoff_tasks", "signoff_actions", "signoff_questions"):
        op.add_column(table, sa.Column("actor_folded", sa.Text()))
        _fold(connection, table, "actor", "actor_folded")
    _fold(connection, "signoff_actions", "confirmer", "confirmer")
    op.create_index("signoff_people_folded", "signoff_people", ["folded", "tenant"])
    op.drop_index("signoff_questions_actor")
    to_actor = sa.text("ended_at IS NULL AND to_role IS NULL")
    columns = ["tenant", "actor_folded", "expires_at", "id"]
    op.create_index(
        "signoff_questions_actor", "signoff_questions", columns, sqlite_where=to_actor, postgresql_where=to_actor
    )


def _fold(connection: sa.Connection, table: str, source: str, target: str) -> None:
    """In one pass over the table, however many names it holds."""
    names = connection.exec_driver_sql(f"SELECT DISTINCT {source} FROM {table} WHERE {source} IS NOT NULL")
    if pairs := [{"name": name, "folded": fold(name)} for name in names.scalars()]:
        op.execute("CREATE TEMPORARY TABLE signoff_folds (name TEXT PRIMARY KEY, folded TEXT)")
        connection.execute(sa.text("INSERT INTO signoff_folds VALUES (:name, :folded)"), pairs)
        found = f"SELECT folded FROM signoff_folds WHERE name = {table}.{source}"
        op.execute(f"UPDATE {table} SET {target} = ({found}) WHERE {source} IS NOT NULL")
        op.execute("DROP TABLE signoff_folds")


def _narrow_backups(connection: sa.Connection) -> None:
    """Schema 0001 let a supervisor fill any seat by default. They are still told, and fill only the default seat."""
    found = connection.exec_driver_sql(
        "SELECT id, tier, terms_json FROM signoff_actions "
        "WHERE audience IS NOT NULL AND (ended_at IS NULL OR state = 'abandoned')"
    )
    for id, tier, text in found.all():
        terms = json.loads(text)
        seats, told = terms["seats"], terms["backups"]
        backups = [] if told == ["supervisor"] and seats != ["approver"] else told
        backups = [role for role in backups if tier != "L3" or role not in seats]
        connection.execute(
            sa.text("UPDATE signoff_actions SET terms_json = :terms, audience = :audience WHERE id = :id"),
            {
                "id": id,
                "terms": json.dumps(terms | {"backups": backups, "told": told}),
                "audience": json.dumps(sorted({*seats, *(backups if terms["widened"] else ())})),
            },
        )


def _add_search_index() -> None:
    """It starts empty. A worker or the first search fills it."""
    op.create_table(
        "signoff_segments",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("tenant", sa.Text(), nullable=False),
        sa.Column("through", sa.Double(), nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("low", "high")),
        *(sa.Column(name, sa.Double(), nullable=False) for name in ("earliest", "latest")),
        *(sa.Column(name, sa.Text()) for name in ("words", "places")),
        sa.Column("members", sa.Text(), nullable=False),
    )
    op.create_index("signoff_segments_order", "signoff_segments", ["tenant", "high", "id", "low"])
    op.create_index("signoff_segments_through", "signoff_segments", ["tenant", "through"])
    blank = sa.text("words IS NULL")
    op.create_index(
        "signoff_segments_blank", "signoff_segments", ["tenant"], sqlite_where=blank, postgresql_where=blank
    )
