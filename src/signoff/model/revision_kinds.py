"""The values of `ActionRow.link`, which says how an action follows the one before it, grouped by what they mean."""

#: A step that is planned again at its turn: its facts have moved, or it had none.
RECHECK = "recheck"
#: A person has changed what the agent asked for.
CHANGED = ("edit", "narrow")
#: A person has changed it, or has given what it lacked.
CHANGED_OR_COMPLETED = (*CHANGED, "answer")
#: It is still the request that the agent made.
SAME_REQUEST = (*CHANGED_OR_COMPLETED, "order", RECHECK, "reconsider")
#: It is a new request, about one that has ended.
NEW_REQUEST = ("retry", "remainder", "compensation")
