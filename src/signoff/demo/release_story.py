"""The story of a sequence: a release of the shop's website, with a real database and real files in a scratch folder."""

import shutil
import tempfile
from functools import partial
from pathlib import Path

from signoff.demo.narration import Narrator
from signoff.demo.shop import Shop, run_sql
from signoff.demo.stories import approve, story
from signoff.demo.tools import ACTOR
from signoff.model.outcomes import NoEffect
from signoff.model.preview import Preview, Target
from signoff.sdk.gate import Gate


class Site:
    def __init__(self, folder: Path) -> None:
        self.folder, self.lock = folder, folder / "deploy.lock"
        self.execute = partial(run_sql, folder / "site.db")
        for branch, release in (("main", "7"), ("live", "6")):
            (folder / branch).mkdir()
            (folder / branch / "VERSION").write_text(release)
        self.execute("CREATE TABLE baskets (id INTEGER PRIMARY KEY, total TEXT, fax TEXT)")

    def columns(self) -> list[str]:
        return [name for (name,) in self.execute("SELECT name FROM pragma_table_info('baskets')")]

    def release(self, branch: str) -> str:
        return (self.folder / branch / "VERSION").read_text()


def _declare(gate: Gate, site: Site) -> None:
    @gate.tool(effects={"reversible"})
    def branch(name: str) -> str:
        """Copy the main branch of the website."""
        shutil.copytree(site.folder / "main", site.folder / name)
        return name

    @branch.preview
    def preview_branch(name: str) -> Preview:
        return Preview(f"Make the branch {name}", targets=[Target("branch", name)])

    @gate.tool(effects={"destructive"})
    def migrate(drop: str) -> list[str]:
        """Drop a column of the baskets."""
        site.execute(f"ALTER TABLE baskets DROP COLUMN {next(name for name in site.columns() if name == drop)}")
        return site.columns()

    @migrate.preview
    def preview_migrate(drop: str) -> Preview:
        before, after = ", ".join(site.columns()), ", ".join(name for name in site.columns() if name != drop)
        return Preview(f"Drop the column {drop}", targets=[Target("table", "baskets", before=before, after=after)])

    @gate.tool(effects={"shared", "reversible"})
    def deploy(name: str) -> str:
        """Put a branch live."""
        if site.lock.exists():
            raise NoEffect("another deployment holds the lock")
        shutil.copytree(site.folder / name, site.folder / "live", dirs_exist_ok=True)
        return site.release("live")

    @deploy.preview
    def preview_deploy(name: str) -> Preview:
        live = Target("site", "live", before=f"release {site.release('live')}", after=name)
        return Preview(f"Deploy {name}", targets=[live], if_failed="The old release stays live.")


@story("release", "A release: four steps, one card, and a stop half-way")
def release(gate: Gate, shop: Shop, tell: Narrator) -> None:
    with tempfile.TemporaryDirectory(prefix="shop-") as folder:
        site, mailed = Site(Path(folder)), len(shop.mailed())
        _declare(gate, site)

        def stands() -> None:
            columns, mails = ", ".join(site.columns()), len(shop.mailed()) - mailed
            tell.shop(f"Columns: {columns}. Live: release {site.release('live')}. Emails sent: {mails}.")

        steps = [
            ("branch", {"name": "release-7"}),
            ("migrate", {"drop": "fax"}),
            ("deploy", {"name": "release-7"}),
            ("announce", {"group": "newsletter", "subject": "A faster checkout", "body": "It is live today."}),
        ]
        action = gate.task("release-7", ACTOR, goal="Release the new checkout").sequence(steps, key="release")
        tell.step("agent", "asks for the whole release at once.")
        tell.card(action)
        approve(gate, tell, action, "bob", "sue")

        site.lock.touch()
        tell.meanwhile("Someone else's deployment takes the lock.")
        tell.step("agent", "picks up the decision.")
        tell.answer(action.wait(timeout=30))
        stands()

        site.lock.unlink()
        tell.meanwhile("The lock is released.")
        rest = gate.remainder(action.id, by="olga")
        tell.step("olga", f"proposes the rest, {rest.summary}.", rest)
        approve(gate, tell, rest, *("bob", "sue")[: len(rest._seats)])
        tell.answer(rest.wait(timeout=30))
        stands()
