"""The facts of a part of a batch, when the tool's preview describes the whole call."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from signoff.engine.planning.draft import Draft, read_preview
from signoff.engine.transaction.context import Core
from signoff.model import narrowing
from signoff.model.outcomes import Execution
from signoff.model.preview import Money, Preview, Target
from signoff.model.short_text import clip
from signoff.runtime.io import IO

_NAMED = 3


async def narrow(core: Core, io: IO, draft: Draft, run: Execution, read: Preview, whole: Preview) -> Preview:
    """`read` is what the preview gave just now, and `whole` what it gave for the original call."""
    assert draft.tool
    names = {target.name for target in draft.scope or ()}
    own = [target for target in read.targets if target.name in names]
    if not names or len(names) >= len(whole.targets):
        return read
    lists_more = len(own) < len(read.targets)
    if lists_more or read.summary == whole.summary:
        read = replace(read, summary=summary(draft, own, len(whole.targets)))
    if read.amount is None or not read.amount.amount or not (lists_more or read.amount == whole.amount):
        return read
    if lists_more and read.amount == whole.amount:
        amount = await share(core, io, draft, run, read, own)
    else:
        amount = narrowing.share(read, own)
    if amount:
        return replace(read, amount=amount)
    note = f"{narrowing.SHARE_UNKNOWN} The whole call was for {whole.amount or read.amount}."
    return replace(read, amount=None, evidence={**read.evidence, "amount": note})


def summary(draft: Draft, own: list[Target], of: int) -> str:
    assert draft.tool
    named = ", ".join(sorted(clip(target.name, 60) for target in own)[:_NAMED]) + ", …" * (len(own) > _NAMED)
    title = draft.tool.description.strip().partition("\n")[0].rstrip(".") or draft.tool.name
    return f"{title} ({len(own):,} of its {of:,} targets: {named})"


async def share(core: Core, io: IO, draft: Draft, run: Execution, read: Preview, own: list[Target]) -> Money | None:
    """The sum of these targets' own amounts. Failing that, preview them alone, and the others alone.

    Either way, the amounts are believed only if they add up.
    """
    assert draft.args and draft.tool and read.amount
    if given := narrowing.share(read, own):
        return given
    names = {target.name for target in own}
    amounts = []
    with suppress(Exception):  # Arguments that were never given may well be refused.
        for part in (own, [target for target in read.targets if target.name not in names]):
            args = draft.tool.spec.validator.check(_only(draft.args.plain, read.targets, part))
            alone = await read_preview(core, io, replace(draft, args=args, scope=tuple(part)), run)
            same = {target.name: target for target in alone.targets} == {target.name: target for target in part}
            if not (same and alone.amount and alone.amount.currency == read.amount.currency):
                return None
            amounts.append(alone.amount)
        if sum(each.amount for each in amounts) == read.amount.amount:
            return amounts[0]
    return None


def _only(args: dict[str, Any], every: Any, part: list[Target]) -> dict[str, Any]:
    """The arguments with `part` alone left in each list or mapping that has one entry for each target."""
    ids, wanted = {str(target.id) for target in every}, {str(target.id) for target in part}

    def named(entry: Any) -> set[str]:
        return ids.intersection(map(str, entry.values() if isinstance(entry, dict) else [entry]))

    lists = {name: each for name, each in args.items() if isinstance(each, list) and len(each) == len(every)}
    naming = next((each for each in lists.values() if all(map(named, each))), [target.id for target in every])
    kept = [index for index, entry in enumerate(naming) if named(entry) & wanted]
    mappings = {name: each for name, each in args.items() if isinstance(each, dict) and each.keys() == ids}
    narrowed: dict[str, Any] = {name: [each[index] for index in kept] for name, each in lists.items()}
    return args | narrowed | {name: {id: each[id] for id in each if id in wanted} for name, each in mappings.items()}


def keep_money(draft: Draft, whole: Preview) -> None:
    """A part whose amount is not known still moves money, even if only the amount said so of the whole."""
    if draft.tool and draft.preview and whole.amount and not draft.preview.amount and "amount" in draft.evidence:
        draft.effects |= {"money"}
