from signoff.model import gist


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
