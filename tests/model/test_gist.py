from signoff.model import gist
from signoff.model.masking import MASK


def test_a_gist_names_the_recipient_first_however_many_short_arguments_there_are():
    args = {f"flag{n}": n for n in range(60)} | {
        "body": "Hi\n" * 900,
        "cc": None,
        "toAddress": ["a@x.example", "b@x.example"],
    }
    line = gist.of_arguments(args)
    assert line.startswith("toAddress: a@x.example, b@x.example · flag")
    assert len(line) < 250
    assert gist.of_arguments({"body": "one\ntwo", "cc": []}) == "body: one two"


def test_a_gist_counts_a_list_of_records_and_spends_no_room_on_a_secret():
    line = gist.of_arguments({"rows": [{"points": n} for n in range(1200)], "token": MASK})
    assert line.startswith('rows: (1,200) {"points": 0}, ') and "token" not in line
