"""Every page about every call that the demo makes."""

from rich.console import Console

from signoff.demo import live, opened, play
from signoff.demo.narration import Narrator
from tests.server.served import Served


def test_each_page_of_each_call_opens():
    narrator = Narrator(Console(quiet=True))
    with opened() as (gate, shop):
        play(gate, shop, narrator)
        live.fill(gate, shop, narrator)
        gate.people.add("zed", roles={"approver", "supervisor", "operator", "on_call"})
        kinds = {(each.tool, each.state, each.tier): each.id for each in gate.actions()}
        with Served(gate) as served:
            zed = served.signed_in("zed")
            for id in kinds.values():
                pages = [f"/actions/{id}{page}" for page in ("", "/targets", "/edit", "/grant", "/break-glass")]
                for page in (*pages, f"/recovery/{id}", f"/explain?id={id}"):
                    assert zed.get(page).status_code < 500, page
