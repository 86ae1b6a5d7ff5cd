from itertools import permutations

from hypothesis import given, settings
from hypothesis import strategies as st

from signoff.model.quorum import Terms

roles, people = st.sampled_from("abc"), st.sampled_from("PQRS")


@settings(deadline=None, database=None, derandomize=True, max_examples=300)
@given(
    st.lists(roles, min_size=1, max_size=3),
    st.dictionaries(people, st.sets(roles)),
    st.lists(people, max_size=6),
    st.sets(people, max_size=1),
)
def test_the_seats_are_filled_exactly_when_distinct_people_can_be_arranged_in_them(seats, roster, voters, barred):
    possible = any(
        all(seat in roster.get(person, ()) for person, seat in zip(order, seats, strict=True))
        for order in permutations(set(voters) - barred, len(seats))
    )
    assert (Terms(tuple(seats), barred=tuple(barred)).empty_seats(voters, roster) == []) == possible


def test_someone_with_two_roles_moves_over_for_someone_with_one():
    roster = {"both": {"approver", "supervisor"}, "bob": {"approver"}}
    assert Terms(("approver", "supervisor")).seating(["both", "bob"], roster) == ["bob", "both"]
