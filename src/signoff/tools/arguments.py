"""Check a call's arguments and bring them to the form that is shown, hashed and executed."""

from __future__ import annotations

import copy
import inspect
import itertools
import json
import typing
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial
from typing import TYPE_CHECKING, Annotated, Any, Protocol, TypeAlias, TypeVar

import pydantic

from signoff.model import bounds, canonical, floats, masking
from signoff.model.errors import SignoffError, did_you_mean, invalid_tool
from signoff.model.outcomes import Execution
from signoff.model.phrase import Phrase, reworded
from signoff.model.short_text import clip
from signoff.model.words import sentences
from signoff.tools.problems import REQUIRED, UNKNOWN, at, of_json_schema, of_pydantic

if TYPE_CHECKING:
    from jsonschema import ValidationError

T = TypeVar("T")


class _WriteOnly:
    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> dict[str, Any]:
        found = dict(handler(schema))
        return ({"allOf": [found]} if "$ref" in found else found) | {"writeOnly": True}


#: `Secret[str]` reaches the tool as a `str`. It is encrypted at rest and masked everywhere else.
Secret: TypeAlias = Annotated[T, _WriteOnly()]

_SHOWN_PROBLEMS = 5
_SCALARS = frozenset({str, int, float, bool, type(None)})
_COMPOSING = {"allOf", "anyOf", "oneOf", "$ref", "if"}
_OPENERS = {"additionalProperties", "patternProperties", "unevaluatedProperties", *_COMPOSING}


class Missing(SignoffError):
    """Required arguments were left out, and nothing else is wrong."""

    def __init__(self, names: list[str]) -> None:
        english = " ".join(f"{name}: Field required." for name in names)
        first = [at(name, REQUIRED) for name in names[:_SHOWN_PROBLEMS]]
        super().__init__("invalid_arguments", reworded(english, sentences(first or [REQUIRED])))
        self.names = names


@dataclass(frozen=True)
class Arguments:
    #: As JSON values, with defaults filled in.
    plain: dict[str, Any]
    #: As the tool takes them.
    typed: dict[str, Any]
    #: Whether a default may come out differently each time, as a new id or the time does.
    varies: bool = False
    #: For a hosted call, whose `plain` is exactly as it was given: the values by which its twins are found.
    effect: Any = None
    #: Where `plain` has 1 for 1.0, so that both make the same call: the values as the tool is to get them.
    exact: dict[str, Any] | None = None
    #: Whether checking them again must give the same answer: the check runs no user code and reads no clock.
    stable: bool = False
    #: Whether `plain` and `typed` are both exactly what was given.
    as_given: bool = False


def _identical(one: dict[str, Any], other: Mapping[str, Any]) -> bool:
    """By equality alone, 1 is also 1.0 and true. Text is equal only to text."""
    return one == other and all(type(value) is str or repr(value) == repr(other[name]) for name, value in one.items())


def copied(args: dict[str, Any]) -> dict[str, Any]:
    return args.copy() if _SCALARS.issuperset(map(type, args.values())) else copy.deepcopy(args)


class Validator(Protocol):
    schema: dict[str, Any]

    def check(self, args: Mapping[str, Any]) -> Arguments: ...


def underlying(fn: Callable[..., Any]) -> Any:
    """What has the annotations and the docstring, behind any `partial` or decorator."""
    inner = inspect.unwrap(fn)
    return underlying(inner.func) if isinstance(inner, partial) else inner


def open_parameters(fn: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """What a `partial` has bound, such as a client or a key, is not the model's to see or to choose."""
    bound = fn.keywords if isinstance(fn, partial) else {}
    return {name: parameter for name, parameter in inspect.signature(fn).parameters.items() if name not in bound}


def hints_of(fn: Callable[..., Any]) -> dict[str, Any]:
    fn = underlying(fn)
    try:
        return typing.get_type_hints(fn if inspect.isroutine(fn) else type(fn).__call__, include_extras=True)
    except NameError as error:
        raise invalid_tool(f"An annotation of {fn!r} cannot be read ({error}). Define it at module level.") from error


def wants_execution(hint: Any) -> bool:
    return hint in (Execution, Execution | None, "Execution", "signoff.Execution")


class FunctionValidator:
    """The schema comes from a function's annotations."""

    def __init__(self, fn: Callable[..., Any]) -> None:
        hints = hints_of(fn)
        fields: dict[str, Any] = {}
        self._names: dict[str, str] = {}
        for name, parameter in open_parameters(fn).items():
            if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                raise invalid_tool(
                    f"Every argument of a tool needs a name that a model can give; `{parameter}` has none."
                )
            if name in ("self", "cls") and name not in hints:
                raise invalid_tool(
                    f"The model would be asked for `{name}`. Declare the method of an object: "
                    "gate.tool(shop.refund, effects=...)."
                )
            if not wants_execution(hints.get(name)):
                # Fields are numbered, so that an argument may be called `schema`, `json` or `_id`.
                field = f"argument_{len(fields)}"
                default = ... if parameter.default is parameter.empty else parameter.default
                hint = hints.get(name, Any)
                # The default is stored and read back like any value, so `note: str = None` must allow it.
                hint = typing.Optional[hint] if default is None else hint  # noqa: UP045
                fields[field] = Annotated[hint, pydantic.Field(alias=name)], default
                self._names[field] = name
        config = pydantic.ConfigDict(extra="forbid", validate_default=False)
        try:
            self._model = pydantic.create_model("Arguments", __config__=config, **fields)
            self.schema = self._model.model_json_schema()
        except pydantic.PydanticUserError as error:
            raise invalid_tool(f"The arguments cannot be described as JSON: {error}") from error
        nodes = list(_nodes(self._model.__pydantic_core_schema__))
        self._varies = any(node.get("type") == "default" and _is_made_up(node) for node in nodes)
        self._stable = not any(map(_may_answer_differently, nodes))
        if any(node.get("type") == "generator" for node in nodes):
            raise invalid_tool("An Iterable can be read only once, and the plan reads it first. Annotate it as a list.")
        self.schema.pop("title")
        _drop_secret_defaults(self.schema)
        # A nested model would drop an unknown name in silence, unless it was made to keep them.
        parts = self.schema.get("$defs", {}).values()
        self._extra: Any = None if any(part.get("additionalProperties") for part in parts) else "forbid"

    def check(self, args: Mapping[str, Any]) -> Arguments:
        """The tool's values are read from the stored form, so what validation changes must survive another."""
        if floats.holds(args, floats.is_rounded):
            # Only a `Decimal` makes text of a number. It gets all the digits, and any other type the float.
            read = canonical.plain(self.read(args), reveal=True)
            args = floats.merge(args, read, lambda given, read: str(given) if isinstance(read, str) else float(given))
        typed = self.read(args)
        given = canonical.plain(typed, reveal=True)
        if _identical(given, args):
            return Arguments(given, typed, self._varies, stable=self._stable, as_given=typed == given)
        typed = self.read(given)
        plain = canonical.plain(typed, reveal=True)
        if plain != given and canonical.plain(self.read(plain), reveal=True) != plain:
            raise invalid_tool(
                "A validator changes the arguments each time it runs, so what is shown could not be "
                "what runs. Make it leave its own output unchanged."
            )
        return Arguments(plain, typed, self._varies, stable=self._stable)

    def read(self, args: Mapping[str, Any]) -> dict[str, Any]:
        try:
            model = self._model.model_validate_json(json.dumps(args), extra=self._extra)
        except pydantic.ValidationError as error:
            problems = error.errors(include_url=False, include_input=False)
            if all(problem["type"] == "missing" and len(problem["loc"]) == 1 for problem in problems):
                raise Missing([str(problem["loc"][0]) for problem in problems]) from None
            shown = problems[:_SHOWN_PROBLEMS]
            ours = sentences(at(".".join(map(str, each["loc"])), of_pydantic(each)) for each in shown)
            raise canonical.invalid(reworded(" ".join(map(self._describe, shown)), ours)) from None
        except Exception as error:
            raise canonical.invalid(f"A validator raised {type(error).__name__}: {error}") from None
        return {name: getattr(model, field) for field, name in self._names.items()}

    def _describe(self, problem: Any) -> str:
        where = clip(".".join(map(str, problem["loc"])), 100)
        if problem["type"] == "json_invalid":
            return "The text holds half of a surrogate pair, which is not Unicode."
        if problem["type"] == "extra_forbidden":
            return f"{where}: No such argument.{did_you_mean(where, self._names.values())}"
        return f"{where}: {problem['msg']}."


def _nodes(schema: Any) -> Iterator[dict[str, Any]]:
    """Every part of a pydantic core schema. A mapping of fields has no `type` that is text, and any keys."""
    if isinstance(schema, dict):
        yield schema
        skipped = ("default", "metadata", "serialization") if isinstance(schema.get("type"), str) else ()
        schema = [part for key, part in schema.items() if key not in skipped]
    for part in schema if isinstance(schema, list | tuple) else ():
        yield from _nodes(part)


def _may_answer_differently(node: dict[str, Any]) -> bool:
    runs_code = str(node.get("type")).startswith(("function", "call", "is-", "enum", "dataclass"))
    return runs_code or any(map(node.get, ("now_op", "post_init", "custom_init")))


def _is_made_up(default: dict[str, Any]) -> bool:
    return default.get("default_factory") not in (None, list, dict, set, tuple, frozenset)


def _drop_secret_defaults(schema: dict[str, Any]) -> None:
    """The schema is stored, and shown to the model."""
    for model in (schema, *schema.get("$defs", {}).values()):
        for field in model.get("properties", {}).values():
            alone = {"$defs": schema.get("$defs", {}), "properties": {"field": field}}
            if masking.has_secrets(field) or masking.find(alone, {"field": field.get("default")}):
                field.pop("default", None)


@cache
def _adjusted(kind: Any) -> Any:
    import jsonschema

    def unique(validator: Any, wanted: bool, items: Any, schema: Any) -> Iterator[ValidationError]:
        """jsonschema compares every pair of objects in a list, which takes minutes for 10,000."""
        if wanted and isinstance(items, list) and len(set(map(canonical.dumps, items))) < len(items):
            yield jsonschema.ValidationError("An item is listed twice")

    def typed(validator: Any, wanted: Any, value: Any, schema: Any) -> Iterator[ValidationError]:
        """Schemas that come from OpenAPI allow null with `nullable`."""
        if value is not None or schema.get("nullable") is not True:
            yield from kind.VALIDATORS["type"](validator, wanted, value, schema)

    def multiple(validator: Any, step: float, value: Any, schema: Any) -> Iterator[ValidationError]:
        """In binary, 19.99 is no multiple of 0.01."""
        if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
            yield jsonschema.ValidationError(f"{value!r} is not a multiple of {step}")

    keywords = {"uniqueItems": unique, "type": typed, "multipleOf": multiple}
    return jsonschema.validators.extend(kind, keywords)  # type: ignore[no-untyped-call]


class SchemaValidator:
    """The schema is given. Names that it does not list are refused, unless it says what to do with them."""

    def __init__(self, schema: Mapping[str, Any]) -> None:
        import jsonschema
        import referencing

        try:
            self.schema: dict[str, Any] = json.loads(json.dumps(dict(schema), allow_nan=False))
        except (TypeError, ValueError) as error:
            raise invalid_tool(f"A schema is a mapping of JSON values: {error}") from error
        kind = jsonschema.validators.validator_for(self.schema, default=jsonschema.Draft202012Validator)
        try:
            kind.check_schema(self.schema)
        except jsonschema.SchemaError as error:
            raise invalid_tool(f"This is not a JSON Schema: {error.message}") from error
        # With an empty registry, a `$ref` is never fetched from the network.
        self._validator = _adjusted(kind)(self.schema, registry=referencing.Registry())
        self._closed = "properties" in schema and not schema.keys() & _OPENERS
        self._has_secrets = masking.expects_secrets(schema)

    def check(self, args: Mapping[str, Any]) -> Arguments:
        known = self.schema.get("properties", {})
        for name in args:
            if self._closed and name not in known:
                raise canonical.invalid(
                    reworded(f"{name:.100}: No such argument.{did_you_mean(name, known)}", at(name, UNKNOWN))
                )
        # Through the stored form, in which 1.0 is 1.
        plain = canonical.loads(canonical.dumps(floats.bare(args)))
        try:
            problems = list(itertools.islice(self._validator.iter_errors(plain), 100))
        except Exception as error:
            raise invalid_tool(f"The tool's schema cannot be applied: {error}") from None
        if problems and all(problem.validator == "required" and not problem.path for problem in problems):
            raise Missing([name for name in self.schema.get("required", ()) if name not in args])
        if problems:
            quote = not (self._has_secrets or masking.find(self.schema, plain))
            shown = problems[:_SHOWN_PROBLEMS]
            english = " ".join(self._describe(each, quote) for each in shown)
            raise canonical.invalid(reworded(english, sentences(map(self._reword, shown))))
        filled = copied(plain)
        self._fill(self.schema, filled, 1)
        # The stored form is checked again before it runs. Defaults that break the schema together stay out.
        if filled != plain and self._validator.is_valid(filled):
            plain = filled
        given = self._with_floats(plain, args, ()) if floats.holds(args, floats.is_blurred) else plain
        return Arguments(plain, copied(given), exact=given)

    def _with_floats(self, value: Any, given: Any, path: masking.Path) -> Any:
        """1.0 stays a float, unless the schema asks for an integer there."""
        if isinstance(value, dict) and isinstance(given, Mapping):
            return {key: self._with_floats(item, given.get(key), (*path, key)) for key, item in value.items()}
        if isinstance(value, list) and isinstance(given, list):
            return [self._with_floats(item, given[index], (*path, index)) for index, item in enumerate(value)]
        if isinstance(given, float) and type(value) is int:
            types = str([reading.get("type") for reading in masking.readings_at(self.schema, path)])
            return value if "integer" in types and "number" not in types else float(given)
        return value

    def _fill(self, schema: Any, value: Any, depth: int) -> None:
        if not isinstance(schema, dict) or not isinstance(value, dict | list):
            return
        if depth > bounds.NESTING:
            raise invalid_tool("The defaults in the tool's schema contain themselves.")
        schema = masking.resolve(self.schema, schema) | schema
        if isinstance(value, list):
            for item in value:
                self._fill(schema.get("items"), item, depth + 1)
        elif isinstance(value, dict):
            for name, part in schema.get("properties", {}).items():
                if name not in value and self._has_default(part):
                    value[name] = copy.deepcopy(part["default"])
                self._fill(part, value.get(name), depth + 1)

    def _has_default(self, part: Any) -> bool:
        """Many schemas give a default that their own type forbids, such as null for a string."""
        if not isinstance(part, dict) or "default" not in part:
            return False
        return bool(self._validator.evolve(schema=part).is_valid(part["default"]))

    def _reword(self, problem: ValidationError) -> Phrase:
        path = list(problem.absolute_path)
        # A question's form is checked under this name, which the person never sees.
        path = path[1:] if list(self.schema.get("properties", ())) == ["answer"] else path
        return at(".".join(map(str, path)), of_json_schema(problem))

    def _describe(self, problem: ValidationError, quote: bool) -> str:
        where = ".".join(map(str, problem.absolute_path)) or "arguments"
        if not quote and problem.validator != "required":  # The message would quote the value.
            return f"{where}: Does not satisfy {problem.validator} {problem.validator_value!r:.100}."
        return f"{where:.100}: {clip(problem.message, 200)}."
