"""Email, DingTalk, WeCom, Teams, PagerDuty and the rest, through Apprise: a summary with a link."""

import logging
import re
import sys
from typing import Any
from urllib.parse import quote

import apprise

from signoff.model.phrase import say
from signoff.notify import mail
from signoff.notify.message import TIMEOUT, Failure, Message
from signoff.notify.settings import invalid

#: Characters that make a mention or a link in some chat service, and harmless look-alikes to replace them.
_MARKUP = re.compile(r"(?<!\w)@|<(?=[!@#]|at\b|a\s|users/|https?:)|(?<=\])\(|:(?=//)", re.IGNORECASE)
_LOOK_ALIKES = {"@": "＠", "<": "＜", "(": "（", ":": "："}
_ASSET = apprise.AppriseAsset(app_id="Signoff", app_desc="Signoff", app_url="", image_url_mask="", image_url_logo="")
#: A made-up address of each usual kind, to check the rest of a URL.
_SAMPLES = ("someone@sample.invalid", "15550100000", "a" * 30)
#: In the URL of most other services, a token stands where the host would.
_HAVE_A_HOST = ("NotifyEmail", "NotifyJSON", "NotifyForm", "NotifyXML")


def _service(url: str, address: str | None) -> apprise.NotifyBase | None:
    return apprise.Apprise.instantiate(mail.tidy(url).replace("{address}", quote(address or "", safe="")), _ASSET)


def _is_mail(service: object) -> bool:
    return type(service).__name__ == "NotifyEmail"


def _sample(url: str) -> Any:
    for address in _SAMPLES:
        if (service := _service(url, address)) is not None:
            return service
    raise invalid(say("Apprise cannot use this URL: the service is unknown, or a part is missing or wrong."))


def destination(url: str) -> str:
    """The service, with its host and an email's recipients. Apprise's own masking shows part of each token."""
    service = _sample(url)
    if type(service).__name__ not in _HAVE_A_HOST:
        return str(service.service_name)
    host = getattr(service, "smtp_host", None) or service.host
    where = f"{service.service_name} {host}" + (f":{service.port}" if service.port else "")
    to = [address for _, address in service.targets if address not in _SAMPLES] if _is_mail(service) else []
    return f"{where} → {', '.join(to)}" if to else where


class Channel:
    def __init__(self, settings: dict[str, str]) -> None:
        self._url = settings["url"]
        _sample(self._url)

    def check_address(self, address: str) -> None:
        if "{address}" not in self._url:
            raise invalid(
                say("This channel has one address. To reach each person, put {mark} in the URL.", mark="{address}")
            )
        service: Any = _service(self._url, address)
        if service is None or (_is_mail(service) and (service.invalid_targets or not address.isascii())):
            raise invalid(say("The service does not take this as an address."))

    def send(self, message: Message, address: str | None) -> None:
        if (service := _service(self._url, address)) is None:
            raise Failure("The service does not take this address.")
        title, body = message.title, "\n".join(message.lines)
        if not _is_mail(service):  # Plain text in an email is only text.
            title, body = (_MARKUP.sub(lambda found: _LOOK_ALIKES[found[0]], each) for each in (title, body))
        # Some services put the title into the body, and all cut the end, where the link is.
        room = max(service.body_maxlen - len(title) - len(message.url or ""), 0) // 2
        body = "\n\n".join(filter(None, [body if len(body) <= room else f"{body[:room]}…", message.url]))
        if _is_mail(service):
            mail.send(service, self._url, title, body or title)
            return
        kind = apprise.NotifyType.WARNING if message.urgent else apprise.NotifyType.INFO
        said: list[str] = []

        def note(entry: apprise.NotifyLogEntry, _: object) -> None:
            # Apprise warns of a "connection error" while it handles the exception that says which.
            cause = sys.exception()
            said.append(f"{entry.message} ({type(cause).__name__}: {cause})" if cause else entry.message)

        sent = apprise.Apprise(service, asset=_ASSET).notify(
            body or title,
            title,
            kind,
            apprise.NotifyFormat.TEXT,
            timeout=TIMEOUT,
            log_level=logging.WARNING,
            log_callback=note,
        )
        if not sent:
            raise Failure(said[0] if said else f"{service.service_name} did not take it.")
