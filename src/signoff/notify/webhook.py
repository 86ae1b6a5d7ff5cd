"""Standard Webhooks."""

import json
from datetime import UTC, datetime

import httpx
from standardwebhooks import Webhook

from signoff.model.phrase import say
from signoff.notify.message import TIMEOUT, Failure, Message, retry_after
from signoff.notify.settings import invalid
from signoff.tools.exchange import tls


class Channel:
    def __init__(self, settings: dict[str, str]) -> None:
        self._url, self._signer = settings["url"], Webhook(settings["secret"])

    def check_address(self, address: str) -> None:
        raise invalid(say("A webhook has one address. Its `to` names the people whom each notice is for."))

    def send(self, message: Message, address: str | None) -> None:
        body, now = json.dumps(message.data), datetime.now(UTC)
        headers = {"content-type": "application/json", "webhook-id": message.id}
        headers |= {
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": self._signer.sign(message.id, now, body),
        }
        # Streamed, so that the answer's body is never read.
        with httpx.stream("POST", self._url, content=body, headers=headers, timeout=TIMEOUT, verify=tls()) as answer:
            if not answer.is_success:
                status = answer.status_code
                raise Failure(f"It answered {status}.", retry_after=retry_after(answer.headers), gone=status == 410)
