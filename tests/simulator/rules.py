"""The people and the policies of a world, and what each policy demands, written out apart from the engine."""

from itertools import permutations

from tests.simulator.provider import kind_of

ROLES = {
    "abe": ("approver",),
    "ann": ("approver",),
    "bob": ("approver",),
    "cat": ("approver", "supervisor", "finance"),
    "sam": ("supervisor",),
    "sue": ("supervisor",),
    "fay": ("finance",),
    "fred": ("finance",),
    "olga": ("operator",),
    "omar": ("operator",),
}
#: alice is not enrolled.
ACTORS = ("alice", "alice", "bob")
OPERATORS = ("olga", "omar")

#: Under `thrifty`, these come after the yes of the task's actor.
BIG = ("finance", "supervisor")

POLICIES = {
    "usual": {},
    "lenient": {
        "currency": "CNY",
        "allow": [
            {"name": "small", "tools": ["refund*", "payout"], "when": "amount <= 100", "tier": "L2"},
            {"name": "mail", "tools": ["mail"], "tier": "L1"},
        ],
    },
    "strict": {
        "rules": [
            {"name": "outward", "tools": ["mail"], "tier": "L3"},
            # No preview gives an environment. So one of these applies, and the other sends each write to a person.
            {"name": "guests", "tools": ["invite*"], "when": 'environment == "production"', "tier": "L3"},
            {"name": "watched", "when": 'environment == "production"', "tier": "L3"},
        ]
    },
    "thrifty": {
        "currency": "CNY",
        "never": [{"name": "no-big-payouts", "tools": ["payout"], "when": "amount > 100"}],
        "rules": [{"name": "big", "tools": ["refund*"], "when": "amount > 100", "approvers": ["actor", *BIG]}],
    },
}

#: Every policy has it.
LIMIT = {"name": "few", "tools": ["note", "mail", "payout", "purge"], "per": "task", "window": "7d", "calls": 3}

ONE = ("approver",)
TWO = ("approver", "supervisor")


def seats(policy, tool, args):
    """The roles that must approve this call, or None if nobody can."""
    tool, small = tool.removesuffix(".undo"), args["amount"] <= 100
    exceptions = {
        "usual": {},
        "lenient": {"mail": ()} | ({"refund": ONE, "payout": ONE} if small else {}),
        "strict": {"tag": ONE, "note": ONE, "relabel": ONE, "script": ONE, "mail": TWO, "invite": TWO},
        "thrifty": {} if small else {"payout": None, "refund": BIG},
    }
    usual = {"read": (), "reversible": (), "external": ONE, "shared": ONE}.get(kind_of(tool).effects, TWO)
    return exceptions[policy].get(tool, usual)


def fill(wanted, voters, roles):
    """Whether different people among the voters can take every seat."""
    return any(
        all(seat in roles.get(person, ()) for seat, person in zip(wanted, order, strict=True))
        for order in permutations(voters, len(wanted))
    )
