"""Slack: cards in Block Kit, with clicks by signed callback or by Socket Mode."""

import html
import json
import re
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import parse_qs

from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError
from slack_sdk.signature import SignatureVerifier
from slack_sdk.socket_mode import SocketModeClient
from slack_sdk.socket_mode.client import BaseSocketModeClient
from slack_sdk.socket_mode.request import SocketModeRequest
from slack_sdk.socket_mode.response import SocketModeResponse

from signoff.engine.maintenance.worker import guarded
from signoff.model.phrase import say
from signoff.notify import message as words
from signoff.notify.message import TIMEOUT, Click, Failure, Message, OnClick, retry_after
from signoff.notify.settings import invalid
from signoff.runtime.io import in_thread

_SECTION, _HEADER = 3000, 150
#: Of Slack's 50 blocks, the rest are for the heading and the buttons.
_SECTIONS, _ALL_SECTIONS = 42, 12_000


def _escaped(text: str, most: int) -> str:
    """Slack counts the escaped text, in UTF-16."""
    while _length(escaped := html.escape(text, quote=False)) > most:
        text = text[: min(len(text) * 3 // 4, most)].removesuffix("…") + "…"
    return escaped


def _length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _plain(text: str, most: int = _SECTION) -> dict[str, Any]:
    """mrkdwn has no way to escape its marks, so nobody's text goes into it."""
    return {"type": "plain_text", "text": _escaped(text, most) or " ", "emoji": False}


def _sections(message: Message) -> tuple[list[dict[str, Any]], bool]:
    """The blocks, and whether they hold all of it."""
    blocks: list[dict[str, Any]] = []
    room, whole = _ALL_SECTIONS, not (message.card and message.card.cut)
    for text in message.sections():
        if room < 100 or len(blocks) == _SECTIONS:
            return blocks, False
        blocks.append({"type": "section", "text": (shown := _plain(text, min(room, _SECTION)))})
        whole &= html.unescape(shown["text"]) == (text or " ")
        room -= _length(shown["text"])
    return blocks, whole


def _blocks(message: Message) -> list[dict[str, Any]]:
    def button(name: str, label: Any, **more: str) -> dict[str, Any]:
        return {"type": "button", "action_id": name, "text": _plain(message.say(label), 75), **more}

    blocks, whole = _sections(message)
    heading = " · ".join(filter(None, [message.card.tier, message.say(message.card.status)])) if message.card else None
    blocks.insert(0, {"type": "header", "text": _plain(heading or message.title, _HEADER)})
    if not whole:
        blocks.append({"type": "section", "text": _plain(f"⚠ {message.say(words.PARTIAL)}")})
    if message.mentions:
        names = " ".join(f"<@{each}>" for each in message.mentions[:50])
        blocks.append({"type": "context", "elements": [{"type": "mrkdwn", "text": names}]})
    buttons = []
    if message.decidable:
        reason = {"type": "plain_text_input", "action_id": "reason"}
        label = _plain(message.say(words.REASON))
        blocks.append({"type": "input", "block_id": "reason", "optional": True, "label": label, "element": reason})
        buttons += [button("approve", words.APPROVE, value=message.ticket, style="primary")] if whole else []
        buttons += [button("reject", words.REJECT, value=message.ticket, style="danger")]
    buttons += [button("open", words.OPEN, url=message.url)] if message.url else []
    return blocks + [{"type": "actions", "elements": buttons}] * bool(buttons)


class Channel:
    def __init__(self, settings: dict[str, str]) -> None:
        if not settings.keys() & {"signing_secret", "app_token"}:
            raise invalid(say("To hear clicks, give `app_token` for Socket Mode, or `signing_secret` for callbacks."))
        self._settings = settings
        api = settings.get("api", WebClient.BASE_URL)
        self._web = WebClient(settings["bot_token"], api, TIMEOUT, retry_handlers=[])

    def check_address(self, address: str) -> None:
        if not re.fullmatch(r"[UW][A-Z0-9]{2,30}", address):
            raise invalid(say("Give the person's Slack member ID, such as U012AB3CD."))

    def shows_all(self, message: Message) -> bool:
        return _sections(message)[1]

    def _call(self, method: Callable[..., Any], text: str, blocks: list[dict[str, Any]], **more: Any) -> Any:
        try:
            return method(text=_escaped(text, _SECTION), blocks=blocks, mrkdwn=False, parse="none", **more)
        except SlackApiError as error:
            said = error.response.data.get("error") if isinstance(error.response.data, dict) else None
            why = f"Slack answered {said or error.response.status_code}."
            raise Failure(why, retry_after=retry_after(error.response.headers)) from None

    def send(self, message: Message, address: str | None) -> str:
        where = {"channel": address or self._settings["room"], "unfurl_links": False, "unfurl_media": False}
        answer = self._call(self._web.chat_postMessage, message.title, _blocks(message), **where)
        return f"{answer['channel']} {answer['ts']}"

    def redraw(self, copy: str, message: Message) -> None:
        channel, ts = copy.split()
        self._call(self._web.chat_update, message.title, _blocks(message), channel=channel, ts=ts)

    def _handle_click(self, payload: Mapping[str, Any], on_click: OnClick) -> None:
        pressed = (payload.get("actions") or [{}])[0]
        if payload.get("type") != "block_actions" or pressed.get("action_id") not in ("approve", "reject"):
            return
        user, approves = payload["user"]["id"], pressed["action_id"] == "approve"
        reason = payload.get("state", {}).get("values", {}).get("reason", {}).get("reason", {}).get("value") or ""
        room, ts = payload["channel"]["id"], payload.get("container", {}).get("message_ts")
        id = f"{user} {pressed['action_ts']}"
        on_click(Click(id, user, pressed["value"], approves, reason, ts and f"{room} {ts}", room))

    def tell(self, click: Click, text: str) -> None:
        blocks, where = [{"type": "section", "text": _plain(text)}], {"channel": click.room, "user": click.user}
        # The click is acknowledged within three seconds, however slow this is.
        in_thread(lambda: guarded("a reply", lambda: self._call(self._web.chat_postEphemeral, text, blocks, **where)))

    def receive(self, body: bytes, headers: Mapping[str, str], on_click: OnClick) -> tuple[int, bytes]:
        secret = self._settings.get("signing_secret")
        if not secret or not SignatureVerifier(secret).is_valid_request(body, headers):
            return 401, b"{}"
        self._handle_click(json.loads(parse_qs(body.decode()).get("payload", ["{}"])[0]), on_click)
        return 200, b""

    def connect(self, on_click: OnClick) -> Callable[[], None] | None:
        def listener(client: BaseSocketModeClient, request: SocketModeRequest) -> None:
            client.send_socket_mode_response(SocketModeResponse(request.envelope_id))
            self._handle_click(request.payload, on_click)

        if "app_token" not in self._settings:
            return None
        client = SocketModeClient(self._settings["app_token"], web_client=self._web)
        client.socket_mode_request_listeners.append(listener)
        try:
            client.connect()
        except BaseException:
            client.close()
            raise
        return client.close
