"""Feishu and Lark: cards, with clicks by signed callback or by the SDK's long connection."""

import asyncio
import json
import logging
import re
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime
from email.utils import parsedate_to_datetime
from functools import cache, lru_cache
from typing import Any

import lark_oapi as lark
from lark_oapi.api.auth import v3 as auth
from lark_oapi.api.im import v1 as im
from lark_oapi.event.callback.model.p2_card_action_trigger import P2CardActionTriggerResponse

from signoff.model.phrase import say
from signoff.notify import message as words
from signoff.notify.message import TIMEOUT, Click, Failure, Message, OnClick, retry_after
from signoff.notify.settings import invalid

log = logging.getLogger("signoff")

#: Of the 30 KB that a request may have, the rest is for the heading and the buttons.
_TEXT_BYTES = 24_000
#: The SDK never looks at a callback's time.
_FRESH_FOR = 300
#: A token that Feishu gives has at least 30 minutes left.
_TOKEN_FOR = 1200
_SIGNED = ("X-Lark-Request-Timestamp", "X-Lark-Request-Nonce", "X-Lark-Signature")


def _plain(text: str) -> dict[str, str]:
    return {"tag": "plain_text", "content": text}


def _size(value: Any) -> int:
    """The card is JSON inside a JSON string, so it is escaped twice."""
    return len(json.dumps(json.dumps(value, ensure_ascii=False), ensure_ascii=False).encode())


def _sections(message: Message) -> tuple[list[dict[str, Any]], bool]:
    """The elements, and whether they hold all of it."""
    elements: list[dict[str, Any]] = []
    room = _TEXT_BYTES
    for text in message.sections():
        if (room := room - _size(element := {"tag": "div", "text": _plain(text)})) < 0:
            return [*elements, {"tag": "div", "text": _plain(f"{text[:200]}…")}], False
        elements.append(element)
    return elements, not (message.card and message.card.cut)


def _card(message: Message) -> str:
    def button(label: Any, style: str, behavior: dict[str, Any], **more: str) -> dict[str, Any]:
        return {"tag": "button", "text": _plain(message.say(label)), "type": style, "behaviors": [behavior], **more}

    def vote(name: str) -> dict[str, Any]:
        return {"type": "callback", "value": {"do": name, "ticket": message.ticket}}

    elements, whole = _sections(message)
    if not whole:
        elements.append({"tag": "div", "text": _plain(f"⚠ {message.say(words.PARTIAL)}")})
    if message.mentions:
        elements.append(
            {"tag": "markdown", "content": " ".join(f"<at id={each}></at>" for each in message.mentions[:20])}
        )
    if message.decidable:
        elements += [button(words.APPROVE, "primary", vote("approve"))] if whole else []
        reason = {"tag": "input", "name": "reason", "placeholder": _plain(message.say(words.REASON))}
        reject = button(words.REJECT, "danger", vote("reject"), name="reject", form_action_type="submit")
        elements.append({"tag": "form", "name": "rejection", "elements": [reason, reject]})
    if message.url:
        elements.append(button(words.OPEN, "default", {"type": "open_url", "default_url": message.url}))
    ended = message.card is not None and message.card.state != "awaiting_approval"
    header = {"title": _plain(message.title), "template": "grey" if ended else "red" if message.urgent else "blue"}
    header |= {"subtitle": _plain(message.card.tier or "")} if message.card else {}
    config = {"update_multi": True, "enable_forward": False}
    card = {"schema": "2.0", "config": config, "header": header, "body": {"elements": elements}}
    return json.dumps(card, ensure_ascii=False)


def _checked(answer: Any) -> Any:
    if not answer.success():
        wait = retry_after(answer.raw.headers, "x-ogw-ratelimit-reset")
        raise Failure(f"Feishu answered {answer.code}: {answer.msg}", retry_after=wait)
    return answer


def _moment(text: str) -> float | None:
    """Seconds since 1970 or a smaller unit, or a date such as the Go SDK's `Monday, 09-Nov-20 23:33:53 CST`."""
    if number := re.fullmatch(r"(\d{10})(\d{3}){0,3}(\.\d+)?", text := text.strip(), re.ASCII):
        return float(number[1])
    # Go prints its own time as `2020-11-09 23:33:53.5 +0800 CST m=+1.5`. Feishu's CST is China's, and not America's.
    text = re.sub(r"(?<=\d{4}) [A-Z]+( m=\S+)?$| m=\S+$", "", text[:100])
    text = re.sub(r"\bCST\b", "+0800", text)
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError, OverflowError):
            if (date := parse(text)).tzinfo:
                return date.timestamp()
    return None


def _client(api: str) -> Any:
    return lark.Client.builder().app_id("-").app_secret("-").enable_set_token(True).domain(api).timeout(TIMEOUT).build()


@lru_cache(256)
def _token(api: str, app_id: str, app_secret: str, period: int) -> str:
    """The SDK's own cache goes by the app's id alone, and would give one tenant's token to another who names it.

    `period` only makes a cached token expire.
    """
    body = auth.InternalTenantAccessTokenRequestBody.builder().app_id(app_id).app_secret(app_secret).build()
    request = auth.InternalTenantAccessTokenRequest.builder().request_body(body).build()
    answer = _checked(_client(api).auth.v3.tenant_access_token.internal(request))
    return str(json.loads(answer.raw.content)["tenant_access_token"])


class Channel:
    def __init__(self, settings: dict[str, str]) -> None:
        if len(settings.keys() & {"encrypt_key", "verification_token"}) == 1:
            raise invalid(
                say("For callbacks give both `encrypt_key` and `verification_token`; for the long connection, neither.")
            )
        self._settings, self._api = settings, settings.get("api", lark.FEISHU_DOMAIN).rstrip("/")

    def _call(self, method: str, request: Any) -> Any:
        app = self._api, self._settings["app_id"], self._settings["app_secret"]
        option = lark.RequestOption.builder().tenant_access_token(_token(*app, int(time.time() // _TOKEN_FOR)))
        return _checked(getattr(_client(self._api).im.v1.message, method)(request.build(), option.build()))

    def check_address(self, address: str) -> None:
        if not re.fullmatch(r"ou_\w{2,64}", address, re.ASCII):
            raise invalid(say("Give the person's open ID for this app. It starts with ou_."))

    def shows_all(self, message: Message) -> bool:
        return _sections(message)[1]

    def send(self, message: Message, address: str | None) -> str:
        body = im.CreateMessageRequestBody.builder().receive_id(address or self._settings["room"]).uuid(message.id)
        request = im.CreateMessageRequest.builder().receive_id_type("open_id" if address else "chat_id")
        request = request.request_body(body.msg_type("interactive").content(_card(message)).build())
        return str(self._call("create", request).data.message_id)

    def redraw(self, copy: str, message: Message) -> None:
        body = im.PatchMessageRequestBody.builder().content(_card(message)).build()
        self._call("patch", im.PatchMessageRequest.builder().message_id(copy).request_body(body))

    def tell(self, click: Click, text: str) -> None:
        """The answer to the click is shown as a toast."""

    def _dispatcher(self, on_click: OnClick, is_fresh: Callable[[Any], bool] = lambda _: True) -> Any:
        def pressed(callback: Any) -> Any:
            action, context = callback.event.action, callback.event.context
            value, reason = action.value or {}, (action.form_value or {}).get("reason") or ""
            if not is_fresh(callback) or value.get("do") not in ("approve", "reject"):
                return P2CardActionTriggerResponse({})
            who, copy = (callback.header.event_id, callback.event.operator.open_id), context and context.open_message_id
            told = on_click(Click(*who, str(value.get("ticket")), value["do"] == "approve", str(reason), copy))
            return P2CardActionTriggerResponse({"toast": {"type": "info", "content": told}})

        keys = (self._settings.get(name, "") for name in ("encrypt_key", "verification_token"))
        return lark.EventDispatcherHandler.builder(*keys).register_p2_card_action_trigger(pressed).build()

    def receive(self, body: bytes, headers: Mapping[str, str], on_click: OnClick) -> tuple[int, bytes]:
        request = lark.RawRequest()
        request.uri, request.body = "/chat", body
        request.headers = {name: headers[name.lower()] for name in _SIGNED if name.lower() in headers}
        if "encrypt_key" not in self._settings:  # The SDK would skip the signature.
            return 401, b"{}"
        stale = False

        def is_fresh(callback: Any) -> bool:
            """The SDKs' samples sign any text as the time. The event's own time is signed too."""
            nonlocal stale
            said = request.headers[_SIGNED[0]]
            at = _moment(said) or _moment(str(callback.header.create_time))
            if stale := at is None or abs(time.time() - at) > _FRESH_FOR:
                log.warning("A click from Feishu was refused for its time, %.60r. Check this machine's clock.", said)
            return not stale

        answer = self._dispatcher(on_click, is_fresh).do(request)
        return (200, answer.content) if answer.status_code == 200 and not stale else (401, b"{}")

    def connect(self, on_click: OnClick) -> Callable[[], None] | None:
        if "encrypt_key" in self._settings:
            return None

        async def opened() -> _Connection:
            ids = self._settings["app_id"], self._settings["app_secret"]
            connection = _Connection(*ids, lark.LogLevel.WARNING, self._dispatcher(on_click), self._api)
            await connection.open()
            return connection

        connection = asyncio.run_coroutine_threadsafe(opened(), _loop()).result()
        return lambda: asyncio.run_coroutine_threadsafe(connection.close(), _loop()).result(TIMEOUT)


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """The SDK runs all of its connections on one module-level event loop, which we must start."""
    if not lark.ws.client.loop.is_running():
        lark.ws.client.loop.close()
    loop = lark.ws.client.loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="signoff-feishu", daemon=True).start()
    return loop


class _Connection(lark.ws.Client):  # type: ignore[misc]
    """The SDK's own `start` never returns, and it has no way to stop."""

    _closed = False

    async def open(self) -> None:
        await self._connect()
        self._pinging = asyncio.create_task(self._ping_loop())

    async def _reconnect(self) -> None:
        if not self._closed:
            await super()._reconnect()

    async def _try_connect(self, count: int) -> bool:
        return self._closed or bool(await super()._try_connect(count))

    async def close(self) -> None:
        self._closed = True
        self._pinging.cancel()
        self._cache._cron.cancel()
        await self._disconnect()
