"""A condition in words, for people who do not read CEL."""

import json
from decimal import Decimal

from signoff.model.phrase import Phrase, say
from signoff.model.words import all_of, any_of, listed
from signoff.policy import conditions
from signoff.policy.cel import syntax
from signoff.policy.cel.syntax import Node

Words = Phrase | str

_FACTS = {
    "amount": say("the amount"),
    "currency": say("the currency"),
    "targets": say("the number of targets"),
    "environment": say("the environment"),
    "actor": say("the actor"),
    "agent": say("the agent"),
    "owners": say("the owners of its targets"),
    "evidence": say("the evidence"),
    "tenant": say("the tenant"),
    "risk": say("the risk score"),
    "effects": say("its effects"),
    "programs": say("its programs"),
    "paths": say("its paths"),
    "tables": say("its tables"),
    "hosts": say("its hosts"),
}
#: A fact that is true or false, and its opposite.
_FLAGS = {
    "reversible": (say("it can be undone"), say("it cannot be undone")),
    "danger": (say("it is dangerous"), say("it is not dangerous")),
}
_SIGNS = {"_+_": "+", "_-_": "−", "_*_": "×", "_/_": "÷", "_%_": "mod"}
_MIRRORED = {"_<_": "_>_", "_<=_": "_>=_", "_>_": "_<_", "_>=_": "_<=_", "_==_": "_==_", "_!=_": "_!=_"}


def in_words(condition: str) -> list[Words]:
    """The parts that must all hold. A condition that always holds has none."""
    parts = _joined(conditions.parse(condition), "_&&_")
    return [_test(part) for part in parts if part != Node("constant", True)]


def _joined(node: Node, operator: str) -> list[Node]:
    return [each for part in node.parts for each in _joined(part, operator)] if node.function == operator else [node]


def _inner(node: Node) -> Words:
    """In brackets, where it has parts of its own that could be read as the outer ones."""
    nested = node.function in ("_&&_", "_||_", "_?_:_", "all", "exists", "exists_one")
    return say("({text})", text=_test(node)) if nested else _test(node)


def _test(node: Node) -> Words:
    function, parts = node.function, node.parts
    if function in ("_&&_", "_||_"):
        return (all_of if function == "_&&_" else any_of)(map(_inner, _joined(node, function)))
    if node == Node("constant", False):  # Also what an erased condition has become.
        return say("no call meets it")
    if function == "!_":
        opposite = _simple(parts[0])
        return opposite[1] if opposite else say("it is not so that {test}", test=_inner(parts[0]))
    if function == "_?_:_":
        test, then, otherwise = map(_inner, parts)
        return say("if {test}, then {then}, and otherwise {otherwise}", test=test, then=then, otherwise=otherwise)
    if function in ("all", "exists", "exists_one") and len(parts) == 3:
        about = {"name": _value(parts[1]), "list": _list(parts[0]), "test": _inner(parts[2])}
        return {
            "all": say("for every {name} among {list}, {test}", **about),
            "exists": say("for some {name} among {list}, {test}", **about),
            "exists_one": say("for exactly one {name} among {list}, {test}", **about),
        }[function]
    return found[0] if (found := _simple(node)) else _value(node)


def _simple(node: Node) -> tuple[Phrase, Phrase] | None:
    """A test with no test inside it, and its opposite."""
    function, parts = node.function, node.parts
    if node.kind == "name" and node.value in _FLAGS:
        return _FLAGS[node.value]
    if node.path:
        return _simple(Node("call", "_==_", (node, Node("constant", True))))
    if function == "has":
        return say("{name} is given", name=_value(parts[0])), say("{name} is not given", name=_value(parts[0]))
    if len(parts) != 2 or function is None:
        return None
    if function in _MIRRORED and parts[0].kind == "constant":
        function, parts = _MIRRORED[function], parts[::-1]
    a = {"name": _value(parts[0]), "value": _value(parts[1])}
    equal = say("{name} is {value}", **a), say("{name} is not {value}", **a)
    at_most = say("{name} is at most {value}", **a), say("{name} is more than {value}", **a)
    at_least = say("{name} is at least {value}", **a), say("{name} is less than {value}", **a)
    return {
        "_==_": equal,
        "_!=_": equal[::-1],
        "_<=_": at_most,
        "_>_": at_most[::-1],
        "_>=_": at_least,
        "_<_": at_least[::-1],
        "@in": (say("{name} is among {value}", **a), say("{name} is not among {value}", **a)),
        "contains": (say("{name} contains {value}", **a), say("{name} does not contain {value}", **a)),
        "startsWith": (say("{name} starts with {value}", **a), say("{name} does not start with {value}", **a)),
        "endsWith": (say("{name} ends with {value}", **a), say("{name} does not end with {value}", **a)),
        "matches": (say("{name} fits the pattern {value}", **a), say("{name} does not fit the pattern {value}", **a)),
    }.get(function)


def _value(node: Node) -> Words:
    function, parts, path = node.function, node.parts, node.path
    if node.kind == "constant":
        return _constant(node.value)
    if path[:1] == ("evidence",) and path[1:]:
        return say("{name} in the evidence", name=".".join(path[1:]))
    if path:
        return ".".join(path[1:]) if path[0] == "args" and path[1:] else _FACTS.get(".".join(path), ".".join(path))
    if node.kind == "list":
        return say("({text})", text=listed(map(_value, parts)))
    if function in ("double", "string", "timestamp", "duration") and len(parts) == 1:
        return _value(parts[0])
    if function == "size" and parts[0].path == ("targets",):
        return _value(parts[0])
    if function == "size":
        return say("the length of {name}", name=_value(parts[0]))
    if function in _SIGNS:
        return say("({first} {sign} {second})", first=_value(parts[0]), sign=_SIGNS[function], second=_value(parts[1]))
    return _source(node)


def _list(node: Node) -> Words:
    return say("its targets") if node.path == ("targets",) else _value(node)


def _constant(value: object) -> Words:
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)  # In quotes and escaped, so that it cannot pass for our words.
    if type(value) in (int, float):
        return f"{Decimal(repr(value)).normalize():,f}"
    return say("empty") if value is None else str(value).lower()


def _source(node: Node) -> str:
    """What has no words, such as an index into a list, stays as it was written."""
    return syntax.write(node, list(map(_source, node.parts)))
