"""What programs may rely on. A release may add lines to surface.txt, and never change or remove one.

`python -m tests.test_surface` writes the file again.
"""

import dataclasses
import importlib
import inspect
import itertools
import re
import typing
from pathlib import Path

import typer

from signoff import Client
from signoff.cli import app
from signoff.server.app import create_app
from signoff.testing import temporary_gate

PINNED = Path(__file__).with_name("surface.txt")
ADAPTERS = ("langchain", "openai_agents", "pydantic_ai", "claude", "temporal")
MODULES = (
    "signoff",
    "signoff.types",
    "signoff.testing",
    "signoff.backup",
    *(f"signoff.integrations.{name}" for name in ADAPTERS),
)


def _parameters(name, function):
    yield f"{name}()"
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        if each.name != "self" and not each.name.startswith("_"):
            position = f" at {place}" if each.kind <= each.POSITIONAL_OR_KEYWORD else ""
            if each.kind != each.VAR_KEYWORD:
                yield f"{name}({each.name}){position}{' optional' if each.default is not each.empty else ''}"
            options = str(each.annotation).partition("Unpack[")[2].rstrip("]")
            if options := function.__globals__.get(options) if options else None:
                yield from (f"{name}({option}) optional" for option in options.__annotations__)


def _members(name, thing):
    if inspect.isfunction(thing):
        yield from _parameters(name, thing)
        return
    yield name
    if not inspect.isclass(thing) or typing.get_origin(thing):
        return
    if dataclasses.is_dataclass(thing):
        yield from (f"{name}.{field.name}" for field in dataclasses.fields(thing) if field.name[0] != "_")
    for owner in (each for each in thing.__mro__ if each.__module__.startswith("signoff")):
        for member, value in vars(owner).items():
            if member[0] != "_":
                yield from _members(f"{name}.{member}", value)
        assigned = re.findall(r"\bself\.([a-z]\w*)(?:: [^=]+)? = ", inspect.getsource(owner))
        yield from (f"{name}.{member}" for member in assigned)
    # Snapshots come from the gate, and no program builds one.
    built = thing.__name__ not in ("Action", "Question", "Task", "Lease", "People", "Tokens", "Channels", "Restored")
    if built and not name.startswith("signoff.types") and inspect.isfunction(thing.__init__):
        yield from _parameters(name, thing.__init__)


def _commands(name, command):
    yield name
    for each in command.params:
        flags = (*each.opts, *each.secondary_opts)
        yield from (f"{name} {flag if flag[0] == '-' else flag.upper()}" for flag in flags)
    for word, below in getattr(command, "commands", {}).items():
        yield from _commands(f"{name} {word}", below)


def _routes(spec):
    for path, methods in spec["paths"].items():
        for method, operation in methods.items():
            yield (route := f"{method.upper()} {path}")
            yield from (f"{route} {each['in']} {each['name']}" for each in operation.get("parameters", ()))
    for name, schema in spec["components"]["schemas"].items():
        yield from (f"schema {name}.{member}" for member in schema.get("properties", ()))


def surface():
    lines = list(_commands("$ signoff", typer.main.get_command(app)))
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            lines += _members(f"{module.__name__}.{name}", getattr(module, name))
    with temporary_gate() as gate, Client("http://127.0.0.1", "unused") as client:
        for face, name in itertools.product((gate, client), ("people", "tokens", "channels")):
            lines += _members(f"signoff.{type(face).__name__}.{name}", type(getattr(face, name)))
        lines += _routes(create_app(gate, url="http://127.0.0.1", worker=False).openapi())
    return set(lines)


def test_the_public_surface_is_as_pinned():
    pinned, found = set(PINNED.read_text().splitlines()), surface()
    assert sorted(pinned - found) == [], "Programs rely on these."
    assert sorted(found - pinned) == [], "If these are meant to be public, pin them."


if __name__ == "__main__":
    PINNED.write_text("".join(f"{line}\n" for line in sorted(surface())))
