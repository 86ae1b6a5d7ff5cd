import hashlib

import rfc8785

from signoff.model import events
from signoff.model.records import Event


def test_a_link_covers_rfc_8785_text_whatever_characters_the_names_have():
    name = "".join(map(chr, range(0x300))) + "\u2028\u2029\uffff退款😀"
    event = Event(name, name, 7, 0.5, "note", "intent", name, None, None, "salt", "{}", "commitment", "")
    covered = [events.GENESIS, name, name, 7, "1970-01-01T00:00:00.500000Z", "note", "intent", name, None, None]
    assert events.link(events.GENESIS, event) == hashlib.sha256(rfc8785.dumps([*covered, "commitment"])).hexdigest()
