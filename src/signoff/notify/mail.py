"""Email. Apprise reads the URL and writes the message; its own sender would drop the server's reason for a refusal."""

import base64
import re
import smtplib
import ssl
from contextlib import closing, suppress
from typing import Any
from urllib.parse import quote

from signoff.model.phrase import say
from signoff.notify.message import TIMEOUT, Failure
from signoff.notify.settings import invalid

_IMPLICIT_TLS_PORT = 465
#: A host and its port, then perhaps recipients and settings.
_SERVER = re.compile(r"(?P<host>[\w.-]+|\[[\w:.]+\])(?P<port>:\d+)?(?P<path>/[^?]*)?(\?[^=@]*(=.*)?)?")


def tidy(url: str) -> str:
    """Escape a user and password that are written as they are. Apprise would cut them at the first `@` or `:`."""
    scheme, _, rest = url.partition("://")
    if scheme.lower() not in ("mailto", "mailtos"):
        return url
    starts = [0, *(at.end() for at in re.finditer("@", rest))]
    if (server := next(filter(None, (_SERVER.fullmatch(rest, start) for start in starts)), None)) is None:
        return url
    login, names_recipients = rest[: max(server.start() - 1, 0)], re.search("[?&]to=", server[0])
    # An address may also stand in the path. A wrong reading would send the password to another host.
    may_be_password = ":" not in login if server["port"] else "." not in server["host"]
    if (may_be_password and "@" in (server["path"] or "")) if names_recipients else re.search("[/?]", login):
        raise invalid(say("It is not clear where the password ends. In a password, write / as %2F and ? as %3F."))
    escaped = ":".join(quote(part, safe="%") for part in login.split(":", 1))
    return f"{scheme}://{escaped}@{server[0]}" if login else url


def send(service: Any, url: str, title: str, body: str) -> None:
    """`service` is Apprise's `NotifyEmail` for this URL."""
    if not service.targets:
        raise Failure("The URL names no valid recipient.")
    is_implicit = service.secure_mode == "ssl" or (
        service.secure and service.port == _IMPLICIT_TLS_PORT and not re.search("[?&]mode=", url, re.IGNORECASE)
    )
    try:
        problems = _submit(service, title, body, is_implicit=is_implicit)
    except OSError as error:
        problems = [_reason(error, f"{service.smtp_host}:{service.port}")]
    if why := " ".join(problems):
        # A server may quote what it was sent.
        for secret in (_plain(service), _encoded(service.password), service.password) if service.password else ():
            why = why.replace(secret, "…")
        raise Failure(why, clean=True)


def _submit(service: Any, title: str, body: str, *, is_implicit: bool) -> list[str]:
    """Why each refused recipient was refused."""
    context, where = ssl.create_default_context(), (service.smtp_host, service.port)
    if not service.verify_certificate:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    smtp = (
        smtplib.SMTP_SSL(*where, timeout=TIMEOUT, context=context)
        if is_implicit
        else smtplib.SMTP(*where, timeout=TIMEOUT)
    )
    refused: dict[str, tuple[int, bytes]] = {}
    with closing(smtp):
        if service.secure_mode == "starttls" and not is_implicit:
            smtp.starttls(context=context)
        if service.user and service.password:
            _log_in(smtp, service)
        for mail in _mails(service, title, body):
            try:
                refused |= smtp.sendmail(service.from_addr[1], mail.to_addrs, mail.body)
            except smtplib.SMTPRecipientsRefused as error:
                refused |= error.recipients
        with suppress(OSError):  # The mail is accepted, however the goodbye goes.
            smtp.quit()
    return [f"The mail server refused the recipient {to}: {_reply(*reply)}" for to, reply in refused.items()]


def _mails(service: Any, title: str, body: str) -> Any:
    names = ("cc", "bcc", "reply_to", "smtp_host", "names", "pgp", "pgp_mode", "tzinfo")
    more = {name: getattr(service, name) for name in names}
    headers = {"X-Application": service.app_id, **service.headers}
    return service.prepare_emails(
        title, body, service.from_addr, service.targets, notify_format="text", headers=headers, **more
    )


def _encoded(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


def _plain(service: Any) -> str:
    return _encoded(f"\0{service.user}\0{service.password}")


def _log_in(smtp: smtplib.SMTP, service: Any) -> None:
    smtp.ehlo_or_helo_if_needed()
    if f"{service.user}{service.password}".isascii() or not smtp.has_extn("auth"):
        smtp.login(service.user, service.password)
        return
    # smtplib takes only ASCII, and the protocol takes UTF-8.
    has_plain = "PLAIN" in smtp.esmtp_features["auth"].upper().split()
    steps = ["AUTH LOGIN", _encoded(service.user), _encoded(service.password)]
    for step in [f"AUTH PLAIN {_plain(service)}"] if has_plain else steps:
        if (reply := smtp.docmd(step))[0] != 334:
            break
    if reply[0] != 235:
        raise smtplib.SMTPAuthenticationError(*reply)


def _reply(code: int, text: bytes | str) -> str:
    return f"{code} {text.decode(errors='replace') if isinstance(text, bytes) else text}"


def _reason(error: OSError, server: str) -> str:
    match error:
        case ssl.SSLCertVerificationError():
            fix = "For a private certificate, set SSL_CERT_FILE."
            return f"The certificate of {server} is not trusted: {error.verify_message.rstrip('.')}. {fix}"
        case ssl.SSLError():
            return f"TLS with {server} failed: {error.reason or error}. Check the port and `mode` (ssl or starttls)."
        case smtplib.SMTPAuthenticationError():
            return f"The mail server refused the user or password: {_reply(error.smtp_code, error.smtp_error)}"
        case smtplib.SMTPSenderRefused():
            return f"The mail server refused the sender {error.sender}: {_reply(error.smtp_code, error.smtp_error)}"
        case smtplib.SMTPResponseException():
            return f"The mail server answered {_reply(error.smtp_code, error.smtp_error)}"
        case smtplib.SMTPServerDisconnected():
            return f"{server} stopped answering: {error}. If it expects TLS from the start, add mode=ssl."
    return f"Mail through {server} failed: {type(error).__name__}: {error}"
