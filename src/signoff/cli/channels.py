"""`signoff channel`: where notices go."""

import os
from typing import Annotated

import typer

from signoff.cli.options import AsJson, By, Tenant
from signoff.cli.output import local_time, print_listing, tell
from signoff.cli.reach import AnyGate, command
from signoff.model.errors import SignoffError
from signoff.views.administration import Channel

Name = Annotated[str, typer.Argument(metavar="NAME", help="The channel.")]


def _value(text: str) -> str:
    """Other users of a machine can see a command line, so a secret can be given as `env:NAME`."""
    if text.startswith("env:") and not os.environ.get(text[4:]):
        raise SignoffError("invalid_channel", f"The environment variable {text[4:]} is not set.")
    return os.environ[text[4:]] if text.startswith("env:") else text


def _settings(pairs: list[str] | None) -> dict[str, str] | None:
    if any("=" not in pair for pair in pairs or ()):
        raise SignoffError("invalid_channel", "Write each setting as NAME=VALUE or NAME=env:VARIABLE.")
    return {name: _value(value) for name, _, value in (pair.partition("=") for pair in pairs or ())} or None


def add(
    gate: AnyGate,
    tenant: Tenant,
    name: Name,
    webhook: Annotated[str | None, typer.Option(metavar="URL", help="A Standard Webhooks receiver.")] = None,
    apprise: Annotated[str | None, typer.Option(metavar="URL", help="Email and more; may hold {address}.")] = None,
    slack: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="Repeat it for each setting.")] = None,
    feishu: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="Repeat it for each setting.")] = None,
    topic: Annotated[list[str] | None, typer.Option(help="Only these; else all that needs a person.")] = None,
    tier: Annotated[list[str] | None, typer.Option(help="Only about actions of these tiers.")] = None,
    role: Annotated[list[str] | None, typer.Option(help="Only notices for these roles.")] = None,
    language: Annotated[str, typer.Option(help="en or zh.")] = "en",
    zone: Annotated[str | None, typer.Option(help="Its time zone; else UTC.")] = None,
    by: By = None,
) -> None:
    """Add a channel. For a webhook, the signing secret is all that goes to standard output."""
    added = gate.channels.add(
        name,
        webhook=webhook and _value(webhook),
        apprise=apprise and _value(apprise),
        slack=_settings(slack),
        feishu=_settings(feishu),
        topics=topic or (),
        tiers=tier or (),
        roles=role or (),
        language=language,
        zone=zone,
        tenant=tenant,
        by=by,
    )
    if added.secret:
        typer.echo(added.secret)
    if apprise and "{address}" in _value(apprise):
        then = f"Link each person: {command(gate, 'channel', 'link', name, 'PERSON', 'ADDRESS', tenant=tenant)}"
    else:
        then = f"To try it: {command(gate, 'channel', 'test', name, tenant=tenant)}"
    tell(f"The channel {name} is added. {then}", stderr=True)
    if added.callback_url:
        tell(f"If it uses callbacks, their address is {added.callback_url}", stderr=True)


def _health(channel: Channel) -> str:
    if channel.own_problem:
        return f"{'OFF' if channel.disabled else 'FAILING'}, {channel.waiting} waiting: {channel.own_problem}"
    if channel.unreached:
        return f"FAILING for {', '.join(channel.unreached)}, {channel.waiting} waiting"
    return f"last sent {local_time(channel.sent_at)}" if channel.sent_at else "nothing sent yet"


def _row(channel: Channel) -> list[str]:
    gets = ", ".join(channel.topics + channel.tiers + channel.roles) or "what needs a person"
    return [channel.name, channel.kind, channel.destination, gets, ", ".join(channel.people), _health(channel)]


def list_channels(gate: AnyGate, tenant: Tenant, as_json: AsJson = False) -> None:
    """List the channels, and how their deliveries are going."""
    channels = gate.channels.list(tenant=tenant)
    if_none = "There is no channel, so nobody is told of anything. Start with `signoff channel add --help`."
    columns = ["Channel", "Kind", "Sends to", "Gets", "Linked", "Deliveries"]
    print_listing(channels, as_json, columns, map(_row, channels), if_none)
    for channel in () if as_json else channels:
        for person, why in channel.unreached.items():
            tell(f"{channel.name} does not reach {person} ({channel.people[person]}): {why}", "red")


def link(
    gate: AnyGate,
    tenant: Tenant,
    name: Name,
    person: Annotated[str, typer.Argument(metavar="PERSON")],
    address: Annotated[str | None, typer.Argument(metavar="[ADDRESS]", help="An email, member ID or open ID.")] = None,
    by: By = None,
) -> None:
    """Set a person's address on a channel. With no address, remove it."""
    gate.channels.link(name, person, address, tenant=tenant, by=by)
    tell(f"{person} is {address} on {name}." if address else f"{person} has no address on {name}.")


def test(
    gate: AnyGate,
    tenant: Tenant,
    name: Name,
    person: Annotated[str | None, typer.Argument(metavar="[PERSON]", help="Send it to this person's address.")] = None,
    by: By = None,
) -> None:
    """Send a test message now."""
    gate.channels.test(name, person, tenant=tenant, by=by)
    tell(f"The test was sent through {name}.")


def remove(gate: AnyGate, tenant: Tenant, name: Name, by: By = None) -> None:
    """Remove a channel, with its unsent notices."""
    gate.channels.remove(name, tenant=tenant, by=by)
    tell(f"The channel {name} is removed.")
