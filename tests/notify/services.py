"""Receivers on loopback. The mail server and the webhook's are real; Slack and Feishu are stand-ins.

Each has `add(gate, **routing)`, `link(gate, person)`, and `got`, the messages as `(address, text)`.
"""

import base64
import email
import email.policy
import hashlib
import hmac
import html
import itertools
import json
import os
import queue
import re
import threading
import time
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlencode

from aiosmtpd.controller import Controller
from standardwebhooks import Webhook
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from tests.postgres import free_port


class Service(ExitStack):
    def __init__(self):
        super().__init__()
        self.got, self.is_down = [], False

    def link(self, gate, *people):
        for person in people:
            gate.channels.link(self.name, person, self.address(person))

    def texts(self):
        return [text for _, text in self.got]


class Http(Service):
    def __init__(self):
        super().__init__()
        service = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                status, answer, *headers = service.answer(self.path, self.headers, body)
                self.send_response(status)
                for name, value in [("content-type", "application/json"), *headers]:
                    self.send_header(name, value)
                self.end_headers()
                with suppress(OSError):
                    self.wfile.write(json.dumps(answer).encode())

            do_PATCH = do_POST

            def log_message(self, *_):
                pass

        server = self.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        self.callback(server.shutdown)
        self.url = f"http://127.0.0.1:{server.server_port}"


class Hook(Http):
    name = "hook"

    def __init__(self):
        super().__init__()
        self.events, self.ids, self.refusals, self.arrived = [], [], [], lambda: None

    def add(self, gate, **routing):
        self.secret = gate.channels.add(self.name, webhook=f"{self.url}/hunter3-path", **routing).secret
        return self

    def answer(self, path, headers, body):
        event = Webhook(self.secret).verify(body, dict(headers))
        self.ids.append(headers["webhook-id"])
        self.arrived()
        if self.is_down or self.refusals:
            return self.refusals.pop(0) if self.refusals else (500, {})
        self.events.append(event)
        self.got.append((None, "\n".join([event["data"]["title"], *event["data"].get("text", ())])))
        return 200, {}

    def told(self):
        """Each notice since the last look: its topic, whether it is urgent, and whom it is for."""
        events, self.events = self.events, []
        return [(each["data"]["topic"], each["data"]["urgent"], " ".join(each["data"]["to"])) for each in events]


class Mail(Service):
    name = "mail"

    def __init__(self, **options):
        super().__init__()
        self.refused, self.port = set(), free_port()
        self._server = Controller(self, hostname="127.0.0.1", port=self.port, **options)
        self._server.start()
        self.callback(self._server.stop)

    def add(self, gate, to="team@example.com", **routing):
        gate.channels.add(
            self.name, apprise=f"mailto://127.0.0.1:{self._server.port}?from=s@example.com&to={to}", **routing
        )
        return self

    def address(self, person):
        return f"{person}+x@example.com"

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.refused:
            return "550 No such mailbox"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if self.is_down:
            return "451 Try later"
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        assert mail.get_content_type() == "text/plain"
        self.got.append((*envelope.rcpt_tos, f"{mail['subject']}\n{mail.get_content()}"))
        return "250 OK"


def parts(value):
    """Every object inside a card."""
    if isinstance(value, dict):
        yield value
    for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from parts(each)


class Chat(Http):
    """`cards` holds each message as it now stands. A click goes to `post`, or down the connection if there is one."""

    def __init__(self):
        super().__init__()
        self.cards, self.replies, self._ids, self._connections = {}, queue.Queue(), itertools.count(1), queue.Queue()
        self._connection, self._answers, self.sent_to = None, queue.Queue(), {}
        server = self.enter_context(serve(self._connected, "127.0.0.1", 0))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.socket_url = f"ws://127.0.0.1:{server.socket.getsockname()[1]}/link?device_id=1&service_id=1"

    def add(self, gate, *, outbound=False, **routing):
        settings = {self.name: self.settings(outbound)}
        self.callback_url = gate.channels.add(self.name, **settings, **routing).callback_url
        return self

    def _connected(self, connection):
        self._connections.put(connection)
        with suppress(ConnectionClosed):
            for frame in connection:
                self._answers.put(frame)

    def wait_for_connection(self):
        self._connection = self._connections.get(timeout=120)

    def _keep(self, address, card):
        self.cards[id := f"{next(self._ids)}.0"] = card
        self.sent_to[id] = address
        self.got.append((address, self.text(card)))
        return id

    def id_of(self, card):
        return next((id for id, each in self.cards.items() if each is card), None)

    def last(self):
        return list(self.cards.values())[-1]

    def click(self, person, button, card=None, reason=""):
        """What the person is told."""
        return self.deliver(self.press(person, button, card or self.last(), reason))


class Slack(Chat):
    name = "slack"

    def settings(self, outbound):
        hearing = {"app_token": "xapp-1"} if outbound else {"signing_secret": "hunter3-signing"}
        return {"bot_token": "xoxb-hunter3", "room": "C1", "api": f"{self.url}/", **hearing}

    def address(self, person):
        return f"U{person.upper()}"

    def text(self, card):
        return "\n".join(html.unescape(each["text"]) for each in parts(card) if each.get("type") == "plain_text")

    def markup(self, card):
        return [each["text"] for each in parts(card) if each.get("type") == "mrkdwn"]

    def buttons(self, card):
        return {
            each["action_id"]: each.get("value") or each["url"] for each in parts(card) if each.get("type") == "button"
        }

    def _fault(self, asked):
        def length(text):
            return len(text.encode("utf-16-le")) // 2

        most = {"section": 3000, "header": 150, "button": 75}
        long = [
            each
            for each in parts(asked["blocks"])
            if each.get("type") in most and not 0 < length(each["text"]["text"]) <= most[each["type"]]
        ]
        if (
            len(asked["blocks"]) > 50
            or long
            or any(len(each) > 2000 for each in self.buttons(asked["blocks"]).values())
        ):
            return "invalid_blocks"
        plain = [asked["text"], *(each["text"] for each in parts(asked["blocks"]) if each.get("type") == "plain_text")]
        return "unescaped_markup" if any("<" in each for each in plain) else None

    def answer(self, path, headers, body):
        if path == "/apps.connections.open":
            return 200, {"ok": headers["authorization"].startswith("Bearer xapp-"), "url": self.socket_url}
        if self.is_down:
            return 429, {"ok": False, "error": "ratelimited"}, ("Retry-After", "3")
        asked = json.loads(body)
        if fault := "invalid_auth" if headers["authorization"] != "Bearer xoxb-hunter3" else self._fault(asked):
            return 200, {"ok": False, "error": fault}
        if path == "/chat.postMessage":
            return 200, {
                "ok": True,
                "channel": f"D{asked['channel']}",
                "ts": self._keep(asked["channel"], asked["blocks"]),
            }
        if path == "/chat.postEphemeral":
            self.replies.put(self.text(asked["blocks"]))
        elif asked["ts"] not in self.cards or asked["channel"][0] != "D":
            return 200, {"ok": False, "error": "message_not_found"}
        else:
            self.cards[asked["ts"]] = asked["blocks"]
        return 200, {"ok": True}

    def press(self, person, button, card, reason="", ticket=None):
        action = {"action_id": button, "value": ticket or self.buttons(card)[button], "action_ts": str(next(self._ids))}
        state = {"values": {"reason": {"reason": {"type": "plain_text_input", "value": reason or None}}}}
        ts = self.id_of(card)
        who = {"user": {"id": self.address(person)}, "channel": {"id": f"D{self.sent_to.get(ts, 'C1')}"}}
        return {"type": "block_actions", "actions": [action], "state": state, "container": {"message_ts": ts}, **who}

    def call_back(self, click, *, key="hunter3-signing", age=0):
        body, at = urlencode({"payload": json.dumps(click)}), str(int(time.time() - age))
        signature = hmac.new(key.encode(), f"v0:{at}:{body}".encode(), "sha256").hexdigest()
        headers = {"X-Slack-Request-Timestamp": at, "X-Slack-Signature": f"v0={signature}"}
        return self.post(self.callback_url, content=body, headers=headers)

    def deliver(self, click):
        if self._connection:
            self._connection.send(json.dumps({"type": "interactive", "envelope_id": "e1", "payload": click}))
            assert json.loads(self._answers.get(timeout=60))["envelope_id"] == "e1"
        else:
            assert self.call_back(click).status_code == 200
        return self.replies.get(timeout=60)


class Feishu(Chat):
    name = "feishu"

    def settings(self, outbound):
        hearing = {} if outbound else {"encrypt_key": "hunter3-signing", "verification_token": "verify"}
        return {"app_id": "cli_1", "app_secret": "hunter3-secret", "room": "oc_1", "api": self.url, **hearing}

    def address(self, person):
        return f"ou_{person}"

    def text(self, card):
        return "\n".join(each["content"] for each in parts(card) if each.get("tag") == "plain_text")

    def markup(self, card):
        return [each["content"] for each in parts(card) if each.get("tag") in ("markdown", "lark_md")]

    def buttons(self, card):
        found = (each["behaviors"][0] for each in parts(card) if each.get("tag") == "button")
        return dict(
            (b["value"]["do"], b["value"]["ticket"]) if "value" in b else ("open", b["default_url"]) for b in found
        )

    def answer(self, path, headers, body):
        asked = json.loads(body)
        if path.endswith("tenant_access_token/internal"):
            return 200, {"code": 0, "tenant_access_token": "t-1", "expire": 7200}
        if path == "/callback/ws/endpoint":
            return 200, {"code": 0, "data": {"URL": self.socket_url}}
        if self.is_down:
            return 429, {"code": 99991400, "msg": "request trigger frequency limit"}, ("x-ogw-ratelimit-reset", "3")
        card = json.loads(asked["content"])
        if headers["authorization"] != "Bearer t-1" or len(asked.get("uuid", "")) > 50:
            return 400, {"code": 99991663, "msg": "invalid request"}
        if len(body) > 30 * 1024 or sum("tag" in each for each in parts(card)) > 200:
            return 400, {"code": 230025, "msg": "The length of the message content reaches its limit."}
        if (id := re.search(r"messages/(.+)", path)) is None:
            return 200, {"code": 0, "data": {"message_id": self._keep(asked["receive_id"], card)}}
        if not self.cards[id[1]]["config"]["update_multi"]:
            return 400, {"code": 230001, "msg": "The card is not shared."}
        self.cards[id[1]] = card
        return 200, {"code": 0}

    def press(self, person, button, card, reason="", ticket=None):
        value = {"do": button, "ticket": ticket or self.buttons(card)[button]}
        header = {"event_id": str(next(self._ids)), "event_type": "card.action.trigger", "token": "verify"}
        action = {"tag": "button", "value": value, "form_value": {"reason": reason}}
        who = {"operator": {"open_id": self.address(person)}, "context": {"open_message_id": self.id_of(card)}}
        return {"schema": "2.0", "header": header, "event": {"action": action, **who}}

    def encrypted(self, click):
        from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

        text, vector = json.dumps(click).encode(), os.urandom(16)
        cipher = Cipher(algorithms.AES(hashlib.sha256(b"hunter3-signing").digest()), modes.CBC(vector)).encryptor()
        padding = 16 - len(text) % 16
        return json.dumps(
            {"encrypt": base64.b64encode(vector + cipher.update(text + bytes([padding]) * padding)).decode()}
        )

    def call_back(self, click, *, key="hunter3-signing", age=0, at=None):
        body, at = self.encrypted(click), at or str(int(time.time() - age))
        signature = hashlib.sha256(f"{at}7{key}{body}".encode()).hexdigest()
        headers = {"X-Lark-Request-Timestamp": at, "X-Lark-Request-Nonce": "7", "X-Lark-Signature": signature}
        return self.post(self.callback_url, content=body, headers=headers)

    def deliver(self, click):
        if not self._connection:
            return self.call_back(click).json()["toast"]["content"]
        from lark_oapi.ws.pb.pbbp2_pb2 import Frame

        frame = Frame(SeqID=1, LogID=1, service=1, method=1, payload=json.dumps(click).encode())
        for key, value in {"type": "event", "message_id": "m", "trace_id": "t", "sum": "1", "seq": "0"}.items():
            frame.headers.add(key=key, value=value)
        self._connection.send(frame.SerializeToString())
        while (answer := Frame.FromString(self._answers.get(timeout=60))).method != 1:  # The rest are pings.
            pass
        return json.loads(base64.b64decode(json.loads(answer.payload)["data"]))["toast"]["content"]
