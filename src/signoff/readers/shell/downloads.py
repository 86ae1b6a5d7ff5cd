"""curl and wget. A GET is harmless only to a host that is named, and only if it follows no redirect."""

import re

from signoff.model.short_text import first_few
from signoff.readers import hosts
from signoff.readers.shell import options, own_gate, runs
from signoff.readers.shell.call import Call
from signoff.readers.shell.options import Parsed
from signoff.readers.shell.table import Program
from signoff.readers.shell.values import NotKnown, source

_BODIES = ("-d", "--data", "--data-raw", "--data-binary", "--data-urlencode", "--json", "-F", "--form", "--post-data")
_UPLOADS = ("-T", "--upload-file", "--post-file")
#: Another header could log in, override the method, or choose another site at the same address.
_PLAIN_HEADER = re.compile(r"(accept(-[a-z]+)?|user-agent|content-type|cache-control|range): ?[ -~]*", re.IGNORECASE)


def _addresses(call: Call, parsed: Parsed) -> list[hosts.Address]:
    found = []
    for url in map(options.known, [*parsed.operands, *parsed.values("--url")]):
        # With no scheme, curl picks a protocol by the host's first label.
        is_bare = "://" not in url and not re.match(r"(ftp|dict|ldap|imap|smtp|pop3)\.", url, re.IGNORECASE)
        if (to := hosts.address(f"http://{url}" if is_bare else url)) is None:
            raise NotKnown(f"where {url} leads is not known")
        found.append(to)
    if not found:
        raise NotKnown("it names no address")
    call.notes.hosts += (to.host for to in found)
    return found


def _sent_files(call: Call, parsed: Parsed) -> list[str]:
    names = [options.known(value) for value in parsed.values(*_UPLOADS)]
    for name, value in parsed.options:
        if name in (*_BODIES, "-H", "--header") and name not in ("--data-raw", "--post-data"):
            at = r"[^=]*=[@<]([^;]*)" if name in ("-F", "--form") else r"[\w-]*@(.*)"
            names += re.findall(f"^{at}", source(value))
    for name in names:
        call.reads(name)
    return [name for name in names if name != "-"]


def _request(call: Call, program: Program, parsed: Parsed, *, follows: bool) -> list[hosts.Address]:
    addresses, sent = _addresses(call, parsed), _sent_files(call, parsed)
    has_body = parsed.has(*_BODIES, *_UPLOADS)
    usual = "PUT" if parsed.has("-T", "--upload-file") else "POST" if has_body else "GET"
    method = parsed.last("-X", "--request", "--method", default=usual)
    is_plain = (
        all(isinstance(each, str) and _PLAIN_HEADER.fullmatch(each) for each in parsed.values("-H", "--header"))
        and all(isinstance(value, str) for _, value in parsed.options)
        and not parsed.has("-u", "--user", "-k", "--insecure", "--no-check-certificate")
        and not any(to.has_login or hosts.names_method(to.path) for to in addresses)
    )
    is_get = method in ("GET", "HEAD") and not has_body
    is_named = all(map(hosts.Hosts(program.hosts).names, addresses))
    if not (is_get and is_plain and is_named and not follows):
        places = first_few(f"{to.place}{to.path.partition('?')[0].rstrip('/')}" for to in addresses)
        says = f"Fetch {places}" if is_get else f"Send a {method} request to {places}"
        says += f", with the content of {first_few(sent)}" if sent else ""
        says += ", following redirects to any host" if follows and is_named else ""
        own_gate.check_paths(call.notes, call.state.folder, sent, inside=False)
        runs.note(call, program, says, bound=runs.contents(call, (call.real_path(name) for name in sent)))
    return addresses


def _file_name(to: hosts.Address) -> str:
    if not re.fullmatch(r"\w[\w.+-]*", name := to.path.rpartition("/")[2]):
        raise NotKnown("the name of the file that it saves is not known")
    return name


def _saves(call: Call, program: Program, parsed: Parsed) -> None:
    for value in parsed.values(*program.writes):
        if value != "-":
            call.changes("write", value)


def curl(call: Call, program: Program) -> None:
    if list(call.args) in (["--version"], ["-V"], ["--help"]):
        return
    parsed = options.parse(program, call.args)
    for to in _request(call, program, parsed, follows=parsed.has("-L", "--location")):
        if parsed.has("-O", "--remote-name"):
            call.changes("write", _file_name(to))
    if any("#" in source(value) for value in parsed.values(*program.writes)):
        raise NotKnown("the name of the file that it saves is not known")
    _saves(call, program, parsed)


def wget(call: Call, program: Program) -> None:
    if list(call.args) in (["--version"], ["--help"]):
        return
    parsed = options.parse(program, call.args)
    addresses = _request(call, program, parsed, follows=parsed.values("--max-redirect")[-1:] != ["0"])
    _saves(call, program, parsed)
    if not parsed.has("-O", "--output-document", "--spider"):
        folder = parsed.last("-P", default=".")
        here = call.within(call.path(folder))
        for to in addresses:
            here.changes("write", _file_name(to))
        if not runs.earlier(call):
            raise NotKnown("it numbers the file that it saves if the name is taken; name the file with -O")
