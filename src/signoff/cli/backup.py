"""`signoff backup` and `signoff restore`."""

from pathlib import Path
from typing import Annotated

import typer

from signoff import backup as backups
from signoff.cli.options import AsJson, Db, database_at_home
from signoff.cli.output import print_json, print_result, tell
from signoff.model.errors import SignoffError


def backup(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A new file.")], db: Db = None, as_json: AsJson = False
) -> None:
    """Copy a SQLite database, even while it is in use."""
    written = backups.backup(file, db=db or database_at_home(create=False))
    line = f"Backed up to {written}. The key file is not in it, and a restore needs that too."
    print_result({"backup": str(written)}, as_json, line)


def restore(
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="A backup.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Set aside the database that is there.")] = False,
    in_place: Annotated[
        bool, typer.Option("--in-place", help="The backup is in place already, as after pg_restore.")
    ] = False,
    db: Db = None,
    as_json: AsJson = False,
) -> None:
    """Restore a backup, so that none of its approvals can be used again."""
    if in_place == (file is not None) or (in_place and replace):
        raise SignoffError("invalid_arguments", "Give either a backup FILE, or --in-place alone.")
    done = backups.restore(file, db=db, replace=replace) if file else backups.restore_in_place(db=db)
    if as_json:
        print_json(vars(done) | {"replaced": done.replaced and str(done.replaced)})
        return
    tell("Restored. Calls first made after the backup are missing, and so are changes to people and policy.")
    tell(
        "Everyone must sign in again. Unless a newer database was replaced, no token or password is kept: "
        "check `signoff people list` and the freezes, and then use `signoff people invite` and `signoff token create`."
    )
    for ids, what in (
        (done.in_doubt, "In doubt, and listed by `signoff recovery`"),
        (done.cancelled, "Cancelled, though they may have been approved and sent after the backup"),
        (done.revoked_tokens, "Tokens revoked, whose names and scopes `signoff token list` shows"),
    ):
        if ids:
            tell(f"{what}: {len(ids):,}")
            for id in ids:
                tell(f"  {id}")
    if done.replaced:
        tell(f"The database that was there is kept as {done.replaced}.")
