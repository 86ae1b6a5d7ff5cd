"""A hosted run keeps its own time limit, and what is still open follows today's rules."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("signoff_attempts", sa.Column("report_within", sa.Double()))
    # A hosted call is known again by its arguments as they were given, and not with the schema's defaults.
    op.execute(
        "UPDATE signoff_actions SET live_key = replace(live_key, args_hash, input_hash) "
        "WHERE hosted IS NOT NULL AND call_key IS NULL AND live_key IS NOT NULL"
    )
    _narrow_backups(op.get_bind())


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
