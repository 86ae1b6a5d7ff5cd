"""An HTTP endpoint as a tool, so that a service in any language can sit behind the gate."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, Unpack

from signoff.model import canonical
from signoff.model.errors import SignoffError, invalid_tool
from signoff.model.facts import named
from signoff.model.outcomes import Applied, Execution, NoEffect, NotApplied, NotSeen, Stale
from signoff.model.preview import Preview
from signoff.tools import preview_json, receipts
from signoff.tools.address import Address
from signoff.tools.arguments import Arguments, SchemaValidator
from signoff.tools.exchange import Answer, checked_headers, exchange, scrubber
from signoff.tools.tool import Options, Tool, declare

#: The member of the request's body that lists the plan's targets.
TARGETS = "_targets"
_KEY = "idempotency_key"
_TIMEOUT = 30.0
_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
_ETAG = re.compile(r'(W/)?"[!#-~]*"')


class HttpTool(Tool):
    """A tool whose handler is one HTTP request. docs/reference/http-tools.md says what is sent and how it is judged.

    `{name}` in an address stands for that argument. `headers` is a mapping, or a function that returns
    one for each request. `lookup_url` is the reconciler, and `preview_url` the preview. `applied_if` and
    `not_applied_if` say which of the look-up's answers are proof, as values by their dotted paths.
    """

    def __init__(
        self,
        name: str,
        schema: Mapping[str, Any],
        url: str,
        *,
        effects: Iterable[str] | str,
        method: str = "POST",
        headers: Mapping[str, str] | Callable[[], Mapping[str, str]] | None = None,
        lookup_url: str | None = None,
        preview_url: str | None = None,
        applied_if: Mapping[str, Any] | None = None,
        not_applied_if: Mapping[str, Any] | None = None,
        **options: Unpack[Options],
    ) -> None:
        if options.get("timeout") is None:
            options["timeout"] = _TIMEOUT
        spec = declare(name, _Addressable(schema, self._check_addresses), effects, options)
        self._method = method.upper()
        if self._method not in _METHODS or (self._method == "GET" and not spec.is_read):
            raise invalid_tool(f"`method` is one of {', '.join(_METHODS)}, and GET only for a read.")
        self._headers = headers if callable(headers) else checked_headers(headers or {}).copy
        names = list(spec.schema.get("properties", ()))
        self._url = Address("url", url, names)
        if options.get("version") is None:
            # A plan that was approved for one endpoint must not be sent to another.
            spec = replace(spec, version=canonical.digest(f"{spec.version} {self._method} {self._url.base}")[:12])
        self._declare(spec, self._call, options)
        self._addresses = [self._url]
        if preview_url is not None:
            if (self._method, url) == ("POST", preview_url):
                raise invalid_tool("`preview_url` is the tool's own `url`, so it would act unapproved.")
            self._preview_url = Address("preview_url", preview_url, names)
            self._addresses.append(self._preview_url)
            self.preview(self._ask_preview)
        for proof in (applied_if, not_applied_if):
            if proof is not None and not (lookup_url and proof and isinstance(proof, Mapping)):
                raise invalid_tool(
                    '`applied_if` and `not_applied_if` need a `lookup_url`, and a mapping such as {"status": "paid"}.'
                )
        self._applied_if, self._not_applied_if = applied_if, not_applied_if
        if lookup_url is not None:
            self._lookup_url = Address("lookup_url", lookup_url, [*names, _KEY])
            if _KEY not in self._lookup_url.gaps:
                raise invalid_tool(f"`lookup_url` needs {{{_KEY}}}, to find this call and no other.")
            self._addresses.append(self._lookup_url)
            self.reconcile(self._look_up)

    def _check_addresses(self, args: dict[str, Any]) -> None:
        if TARGETS in args:
            raise canonical.invalid(f"{TARGETS}: Only the gate sets this.")
        self._url.fill(args, rest_as_query=self._method == "GET")
        for address in self._addresses[1:]:
            address.fill({_KEY: "key"} | args)

    def _call(self, args: dict[str, Any], run: Execution) -> Any:
        if self._method == "GET":
            answer = self._send("GET", self._url, self._url.fill(args, rest_as_query=True))
        else:
            proof = {} if self.spec.is_read else _proof(run)
            answer = self._send(self._method, self._url, self._url.fill(args), _body(args, run), proof)
        answer.require_done()
        if self.spec.is_read and answer.body is None:
            raise answer.unexpected()
        value = answer.value()
        if not (self.spec.is_read or self.hooks.classifier):
            if answer.is_garbled(value):
                raise answer.unexpected("a web page or broken JSON is no receipt")
            if receipts.reports_failure(value, set(receipts.scalars(args))):
                raise answer.unexpected("with an error in its body")
        return value

    def _look_up(self, args: dict[str, Any], run: Execution) -> Applied | NotApplied | NotSeen:
        url = self._lookup_url.fill(args | {_KEY: run.idempotency_key})
        answer = self._send("GET", self._lookup_url, url)
        if answer.status in (202, 404, 409):
            return NotSeen(answer.describe())
        if answer.status != 200:
            raise answer.unexpected()
        # A login page and a search that found nothing are answered with 200 too.
        found = answer.json()
        if self._not_applied_if and receipts.matches(found, self._not_applied_if):
            return NotApplied(answer.describe())
        if self._applied_if:
            shown = receipts.matches(found, self._applied_if)
        else:
            shown = bool(receipts.shows_effect(found, run.idempotency_key, set(receipts.scalars(args))))
        return Applied(found) if shown else NotSeen(answer.describe())

    def _ask_preview(self, args: dict[str, Any], run: Execution) -> Preview:
        answer = self._send("POST", self._preview_url, self._preview_url.fill(args), _body(args, run))
        if answer.status in (404, 410):
            raise Stale(answer.describe())
        if answer.status != 200:
            raise answer.unexpected()
        return preview_json.read(answer.json(), answer.host, answer.scrub)

    def _send(
        self, method: str, address: Address, url: str, body: Any = None, proof: Mapping[str, str] | None = None
    ) -> Answer:
        try:
            own = checked_headers(self._headers())
        except Exception as error:  # Its text may hold the credential.
            why = error.message if isinstance(error, SignoffError) else f"`headers` raised {type(error).__name__}."
            raise NoEffect(f"Nothing was sent to {address.host}. {why}") from None
        headers = {**own, **(proof or {})}
        scrub = scrubber([*own.values(), *address.credentials, headers.get("signoff-token", "")])
        return exchange(
            method, url, headers, body, host=address.host, timeout=self.spec.timeout or _TIMEOUT, scrub=scrub
        )


def _body(args: dict[str, Any], run: Execution) -> dict[str, Any]:
    return args | {TARGETS: named(run.targets)} if run.targets else args


def _proof(run: Execution) -> dict[str, str]:
    headers = {"idempotency-key": run.idempotency_key, "signoff-token": run.token}
    version = run.targets[0].version if len(run.targets) == 1 else None
    if type(version) in (str, int):
        for tag in (str(version), f'"{version}"'):
            if _ETAG.fullmatch(tag):
                return headers | {"if-match": tag}
    return headers


class _Addressable(SchemaValidator):
    """Arguments that cannot go into the address are refused before anyone is asked to approve them."""

    def __init__(self, schema: Mapping[str, Any], also: Callable[[dict[str, Any]], None]) -> None:
        super().__init__(schema)
        self._also = also

    def check(self, args: Mapping[str, Any]) -> Arguments:
        checked = super().check(args)
        self._also(checked.plain)
        return checked
