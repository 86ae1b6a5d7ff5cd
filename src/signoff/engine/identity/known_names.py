"""A control that names a tool, an agent or a tenant wrongly would do nothing, so such a name is refused."""

import json
from collections.abc import Callable, Iterable, Iterator
from difflib import SequenceMatcher
from fnmatch import fnmatchcase
from functools import partial
from itertools import chain

from signoff.engine.transaction.context import Core
from signoff.model import bounds, canonical
from signoff.model.errors import SignoffError, closest
from signoff.model.names import DEFAULT_TENANT, fold, same
from signoff.model.phrase import Phrase, say
from signoff.model.plan import Plan
from signoff.model.records import PlanRow, SchemaRow, Setting
from signoff.policy.rules import fits
from signoff.store import known as k
from signoff.store import queries as q
from signoff.store.session import Session

#: With any of these, a schema may take arguments that its `properties` do not name.
_OPENING = ("additionalProperties", "patternProperties", "allOf", "anyOf", "oneOf", "$ref")


def remember_tools(core: Core, session: Session) -> None:
    """Store this program's tools, so that a command without the program knows them before their first call."""
    if len(names := core.tools.names()) == core.tools.remembered:
        return
    text = json.dumps(sorted(names))
    # It counts as stored only once it has been read back, since this commit may yet fail.
    if session.get(Setting, name := k.TOOLS_OF + canonical.digest(text)):
        core.tools.remembered = len(names)
    else:
        session.insert(Setting(name, text), replace=True)


def _tools(core: Core, session: Session, tenant: str) -> Iterator[str]:
    """Denied calls are not counted, because a model can make up any name."""
    yield from core.tools.names()
    yield from (name for text in session.all(k.TOOL_LISTS) for name in json.loads(text))
    yield from (row.tool for row in session.all(k.RECENT, tenant=tenant) if row.plan_hash)
    yield from session.all(k.TOOLS, tenant=tenant)


def _agents(session: Session, tenant: str) -> Iterator[str]:
    yield from (row.name for row in session.all(q.BEARER_TOKENS, tenant=tenant) if row.kind == "agent")
    yield from (row.agent for row in session.all(k.RECENT, tenant=tenant) if row.agent)
    for query in k.AGENTS:
        yield from session.all(query, tenant=tenant)


def _others(names: Iterable[str], matches: Callable[[str], bool]) -> list[str] | None:
    """All the names, or None as soon as one matches."""
    seen = set()
    for name in names:
        if matches(name):
            return None
        seen.add(name)
    return sorted(seen)


def _bare(name: str) -> str:
    return "".join(each for each in fold(name) if each.isalnum() or each in "*?")


def _respelt(name: str, among: Iterable[str]) -> str | None:
    """One that differs only in letter case, blanks and punctuation."""
    return next((each for each in among if fnmatchcase(_bare(each), _bare(name))), None)


def _mistyped(name: str, among: list[str]) -> str | None:
    """A name that differs only in spelling, or by one character."""

    def is_near(a: str, b: str) -> bool:
        return max(len(a), len(b)) - sum(each.size for each in SequenceMatcher(None, a, b).get_matching_blocks()) <= 1

    return _respelt(name, among) or next((each for each in among if is_near(_bare(name), _bare(each))), None)


def _refusal(code: str, what: Phrase, meant: str | None, way_out: Phrase | None = None) -> SignoffError:
    for more in filter(None, [say("Did you mean '{name}'?", name=meant) if meant else None, way_out]):
        what = say("{why} {last}", why=what, last=more)
    return SignoffError(code, what)


def _no_tool(name: str, others: list[str], way_out: Phrase) -> SignoffError:
    what = say("The gate has met no tool named '{name}'.", name=name)
    return _refusal("unknown_tool", what, _mistyped(name, others) or closest(name, others), way_out)


def _in_policy(core: Core, session: Session) -> tuple[str, ...]:
    """A hosted tool is not met before its first call, but the policy may name it."""
    policy = core.policy(session)
    return (*policy.tools, *(name for _, _, entry in policy.entries() for name in entry.tools))


def to_freeze(
    core: Core, session: Session, tenant: str, agent: str | None, tool: str | None, opened: Iterable[str]
) -> SignoffError | None:
    """Why this freeze would stop nothing, if so. `opened` are this process's agents, stored or not."""
    way_out = say("Nothing was frozen. If the name is right, set the option `unseen` (--unseen).")
    if tool and (others := _others(_tools(core, session, tenant), lambda each: fits(each, tool))) is not None:
        named = any(fits(each, tool) for each in _in_policy(core, session))
        if _respelt(tool, others) or not named:
            return _no_tool(tool, others, way_out)
    if agent and (others := _others(chain(opened, _agents(session, tenant)), partial(same, agent))) is not None:
        what = say("The gate has met no agent named '{name}'.", name=agent)
        return _refusal("unknown_agent", what, _mistyped(agent, others) or closest(agent, others), way_out)
    return None


def to_grant(core: Core, session: Session, tenant: str, tool: str, arguments: set[str]) -> SignoffError | None:
    """Why a grant for this tool, whose condition reads these arguments, would not do as it says, if so."""
    if (others := _others(_tools(core, session, tenant), tool.__eq__)) is not None:
        if _respelt(tool, others) or not set("*?[").isdisjoint(tool) or tool not in _in_policy(core, session):
            return _no_tool(tool, others, say("A grant is for one tool that the gate has met or the policy names."))
    elif arguments and (taken := _arguments(core, session, tenant, tool)) is not None:
        for name in sorted(arguments - taken):
            what = say("{tool} has no argument named '{name}'.", tool=tool, name=name)
            return _refusal("invalid_grant", what, closest(name, taken))
    return None


def _arguments(core: Core, session: Session, tenant: str, name: str) -> set[str] | None:
    """None if the tool may take any."""
    if tool := core.tools.named(name):
        schema = tool.schema
    else:
        last = session.one(k.LAST_CALL, tenant=tenant, tool=name)
        plan = session.get(PlanRow, last.id) if last and not last.hosted else None
        stored = session.get(SchemaRow, Plan(plan.envelope).head["schema"]) if plan else None
        schema = json.loads(stored.body) if stored else {}
    closed = "properties" in schema and not any(schema.get(key) for key in _OPENING)
    return set(schema["properties"]) if closed else None


def check_scope(core: Core, session: Session, tenant: str, patterns: Iterable[str]) -> None:
    """A token is often made before its tools are first seen, so only a likely typo of a known name is refused."""
    for pattern in patterns:
        others = _others(_tools(core, session, tenant), partial(fnmatchcase, pat=pattern))
        if others and _mistyped(pattern, others):
            raise _no_tool(pattern, others, say("If the name is right, set the option `unseen` (--unseen)."))


def check_tenant(core: Core, name: str, *, may_be_new: bool = False) -> None:
    """Refuse an unused tenant unless it `may_be_new`. Always refuse another spelling of an existing tenant."""
    with core.db.read() as session:
        if bounds.name(name, "tenant") in (working := session.all(k.WORKING_TENANTS)):
            return
        prepared = [each for query in (k.STAFFED_TENANTS, *k.EQUIPPED_TENANTS) for each in session.all(query)]
    every = sorted({DEFAULT_TENANT, *working, *prepared})
    # Someone may have been enrolled under the wrong spelling. The tenant in which agents work is the real one.
    meant = next((each for each in (working if name in every else every) if _bare(each) == _bare(name)), None)
    if meant or not (may_be_new or name in every):
        what = say("No agent has worked in a tenant named '{name}'.", name=name)
        raise _refusal("unknown_tenant", what, meant or closest(name, every))
