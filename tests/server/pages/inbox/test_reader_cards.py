"""The page of a request that a reader has described."""

from signoff import Preview, Target, Tool
from signoff.readers import Findings


class Rows:
    def read(self, args):
        sample = [Target("users", n, before={"name": f"User {n}"}) for n in range(5)]
        return Findings({"irreversible"}, Preview("Delete rows", targets=sample), count=args["count"], danger="All go.")


def test_the_page_offers_every_target_only_if_it_has_them_and_shows_a_danger_in_red(gate, task, served):
    gate.add(Tool("delete", {"type": "object"}, lambda args: None, reader=Rows()))
    bob = served.signed_in("bob")
    whole, sampled = (bob.get(f"/actions/{task.call('delete', {'count': n}).id}").text for n in (5, 50))
    assert "See each of the 5 targets" in whole
    assert "See each of" not in sampled
    assert 'class="banner bad">Danger: All go.' in sampled
