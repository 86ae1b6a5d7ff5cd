"""Recognise credentials by name. Values that approvers need, such as a ticker or a paging token, stay visible."""

import re
from functools import lru_cache
from typing import Any, Literal

Kind = Literal["secret", "token", "pin", "pwd"]

_ENDING = r"( (confirm|confirmation|again|repeat|value|string|text|plain|plaintext|hash|pem|json|b|base|header|env))?"
_SECRET = re.compile(
    r"(pass ?(word|wd|phrase|code)s?|secrets?|\bcredentials?|\bcreds|\b(jwt|otp|totp|cvv|cvc|mnemonic|bearer)"
    r"|\b(seed|recovery) phrase|^((db|smtp|ftp|ssh|user|admin|auth|proxy) )?pass"
    r"|^((x|proxy|http) )?(authorization|auth|(set )?cookies?)|\b(basic auth|(session|auth) cookie)"
    r"|\b(api|access|secret|private|priv|signing|encryption|master|license|subscription|auth) ?keys?"
    r"|\b(access|auth|api|bearer|refresh|id|session|secret|oauth|csrf|bot|private|security) ?tokens?)"
    rf"{_ENDING}$"
)
_IN_OTHER_LANGUAGES = re.compile(
    r"(密码|密碼|口令|密钥|密鑰|私钥|访问令牌|验证码|パスワード|비밀번호|пароль|passwort|kennwort|contrase[ñn]a|senha"
    r"|mot[ _-]?de[ _-]?passe)$"
)
_TOKEN = re.compile(rf"\btoken{_ENDING}$")
_NO_CREDENTIAL = re.compile(
    r"\b(page|paging|pagination|next|prev|previous|continuation|continue|cursor|sync|delta|resume|idempotency"
    r"|request|change|version|stop|start|end|eos|bos|pad|design) token$"
)
#: A ticker, a plain word, or a contract's address.
_PUBLIC_TOKEN = re.compile(r"[A-Z$\d][A-Z\d]{0,6}([.-][A-Za-z]{1,4})?|[A-Za-z]{1,10}|0x[\da-fA-F]{40}")
#: Keys inside a `credentials` object that identify the account, and are not secret.
_LABEL = re.compile(r"(user|username|login|name|id|type|kind|scheme|method|host|port|email|account|region|domain)$")


@lru_cache(4096)
def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name)
    return " ".join(re.findall("[a-z]+", spaced.lower()))


def kind_of(name: str) -> Kind | None:
    """The kind of credential that this name suggests. `fits` then checks the value."""
    return _kind_of(name[-100:])


@lru_cache(4096)
def _kind_of(name: str) -> Kind | None:
    words = _words(name)
    if _SECRET.search(words) or _IN_OTHER_LANGUAGES.search(name.lower()):
        return "secret"
    if _TOKEN.search(words):
        return None if _NO_CREDENTIAL.search(words) else "token"
    last = words.rpartition(" ")[2]
    return "pin" if last == "pin" or words.endswith("pin code") else "pwd" if last == "pwd" else None


def is_label(name: str) -> bool:
    return bool(_LABEL.search(_words(name[-100:])))


def fits(kind: Kind, value: Any) -> bool:
    """Whether this text or number, under a name of that kind, is a credential."""
    if type(value) is int:
        return kind != "token" and value >= (1000 if kind == "pin" else 100)
    if not isinstance(value, str) or value.lower() in ("", "true", "false", "yes", "no", "none"):
        return False
    if kind == "token":
        return not _PUBLIC_TOKEN.fullmatch(value)
    if kind == "pin":
        return len(value) >= 4 and value.isdigit()
    return kind == "secret" or not value.startswith("/")  # PWD is also the working directory.
