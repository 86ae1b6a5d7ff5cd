"""The reader of HTTP requests. It only parses, and sends nothing."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import unquote

from signoff.model import credentials
from signoff.model.findings import Findings
from signoff.model.masking import MASK
from signoff.model.preview import Preview, Target
from signoff.model.short_text import clip
from signoff.readers.hosts import Hosts, address, names_method

_LONGEST_URL = 16_000
_BODIES = ("body", "data", "json", "content", "payload", "form", "files")
#: Other arguments that change neither where a request goes nor what it does.
_NEUTRAL = re.compile(
    r"timeout(_?(s|ms|seconds))?|max_(length|bytes|chars|tokens)|start_index|raw|format|encoding|prompt|description"
)
#: Any other header may change the method, or the host that a proxy sends the request to.
_PLAIN_HEADER = re.compile(
    r"accept(-(charset|encoding|language))?|authorization|cache-control|content-type|cookie|if-[a-z-]+|pragma|range"
    r"|referer|user-agent|(x-)?api-?key|x-(auth-token|request-id|correlation-id)|([a-z]+-){1,3}version"
)
#: A name and its value, in a query, a form, JSON (also inside a string), YAML or XML.
_PAIR = re.compile(
    r"""(?<![\w%-])([\w%-]{1,100}+)(\]?+(?:\\?["'])?+ {0,9}+[=:]\s{0,9}+\[?+|>(?!\s*<))"""
    r"""("(?:[^"\\]|\\.)*"?|\\"[^"]*"?|'[^']*'?|[^&;,}{\[\s<]+)"""
)
_LOGIN = re.compile(r"(://[^\s/:@]{0,100}+:)[^\s/@]{1,200}+@")
#: In a URL, these names hold a credential too.
_SIGNED = re.compile(r"key|sig|(.*[_-])?signature", re.IGNORECASE)


class Http:
    """Reads the argument `of` as a URL. `method`, `body`, `headers` and `query` name the request's other arguments.

    A GET or HEAD is harmless only to one of `hosts`. A call with no method is a GET, or a POST if it has a body.
    For a tool that always sends one method, give that in capitals, as in `method="DELETE"`.
    """

    def __init__(
        self,
        of: str = "url",
        *,
        method: str = "method",
        body: str | None = None,
        headers: str = "headers",
        query: str = "params",
        hosts: Iterable[str] | str = (),
    ) -> None:
        self.of, self._method, self._headers, self._query = of, method, headers, query
        self._bodies = (body,) if body else _BODIES
        self._hosts = Hosts(hosts)

    def read(self, args: Mapping[str, Any], /) -> Findings:
        url, query = args.get(self.of), args.get(self._query)
        bodies = [_text(args[name]) for name in self._bodies if args.get(name) not in (None, "")]
        fixed = self._method if self._method.isupper() and self._method.isalpha() else None
        method = args.get(self._method) or fixed or ("POST" if bodies else "GET")
        unknown = self._doubts(args)
        if isinstance(method, str) and re.fullmatch("[A-Za-z]{1,20}", method):
            method = method.upper()
        else:
            method = "a request"
            unknown.append(f"{self._method}: it is not the name of a method")
        sent = {"body": "\n".join(bodies), "query": query and _text(_as_object(query))}
        evidence = {name: _shown(text) for name, text in sent.items() if text}
        to = address(url) if isinstance(url, str) and len(url) <= _LONGEST_URL else None
        if not to:
            unknown.append(f"{self.of}: it is not an http or https URL that all clients send to the same host")
            preview = Preview(f"Send {method} to an address that was not understood", evidence=evidence)
            return Findings({"external", "irreversible"}, preview, unknown=unknown)
        if names_method(f"{to.path}?{_as_query(query)}"):
            unknown.append("the query: it names another method, which many servers then use")
        is_get, is_named = method in ("GET", "HEAD") and not bodies, self._hosts.names(to)
        says = f"Send {method} to {to.place}{_shown(to.path, 200).removesuffix('/' * (to.path == '/'))}"
        says += f", with a body of {sum(len(each.encode(errors='replace')) for each in bodies):,} bytes" * bool(bodies)
        says += ", with a login in the URL" * to.has_login
        if is_get and is_named and not to.has_login and not unknown:
            return Findings({"read"}, Preview(says), hosts=[to.host])
        says += ", unencrypted" * (to.scheme == "http")
        says += "; the policy does not name this host" * (is_get and not is_named)
        effects = {"external"} if is_get and not unknown else {"external", "irreversible"}
        preview = Preview(says, targets=[Target("host", to.place)], evidence=evidence)
        return Findings(effects, preview, hosts=[to.host], unknown=unknown)

    def _doubts(self, args: Mapping[str, Any]) -> list[str]:
        read = {self.of, self._method, self._headers, self._query, *self._bodies}
        doubts = [
            f"{clip(str(name), 80)}: what this argument does to the request is not known"
            for name, value in args.items()
            if name not in read and value not in (None, "", [], {}) and not _NEUTRAL.fullmatch(str(name))
        ]
        headers = args.get(self._headers) or {}
        if not isinstance(headers, Mapping):
            return [*doubts, f"{self._headers}: they are not an object of names and values"]
        odd_headers = [
            f"the header {clip(str(name), 80)}: it may change the request's method or host"
            for name, value in headers.items()
            if not _PLAIN_HEADER.fullmatch(str(name).lower()) or not str(value).isprintable()
        ]
        return doubts[:10] + odd_headers[:10]


def _text(value: Any) -> str:
    if isinstance(value, str | bytes):
        return value if isinstance(value, str) else value.decode(errors="replace")
    try:
        return json.dumps(value, ensure_ascii=False, default=str)
    except (TypeError, ValueError, RecursionError):
        return "(cannot be shown)"


def _as_object(query: Any) -> Any:
    is_pairs = isinstance(query, list) and all(isinstance(each, list) and len(each) == 2 for each in query)
    return [{str(name): value} for name, value in query] if is_pairs else query


def _as_query(query: Any) -> str:
    """Its names and values as name=value pairs, whether it is text, an object or a list of pairs."""
    return re.sub(r'"[:,] \[?"', "=", _text(query)).replace('"', "&") + "&" + _text(query).replace('"', "&")


def _shown(text: str, length: int = 2_000) -> str:
    """Cut short, and with no value whose name is that of a credential."""

    text, parts, at = _LOGIN.sub(rf"\1{MASK}@", clip(text, length)), [], 0
    # A value that is no credential is searched too, since it may be a URL or JSON itself.
    while pair := _PAIR.search(text, at):
        is_signed = pair[2] == "=" and _SIGNED.fullmatch(pair[1]) and len(pair[3]) >= 16
        kind = credentials.kind_of(unquote(pair[1]))
        is_secret = is_signed or (kind and credentials.fits(kind, pair[3].strip("\\\"'")))
        parts.append(text[at : pair.end(2)] + (MASK if is_secret else ""))
        at = pair.end(3 if is_secret else 2)
    return "".join(parts) + text[at:]
