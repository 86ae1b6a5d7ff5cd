"""The addresses that let one person in, once. Opening one spends nothing: it shows a form."""

from signoff.engine import sign_in
from signoff.model.names import DEFAULT_TENANT
from signoff.sdk.gate import Gate
from signoff.views.administration import Token


def address(url: str, token: Token) -> str:
    return f"{url}/welcome/{token.secret}"


def sign_in_link(gate: Gate, url: str, person: str, tenant: str = DEFAULT_TENANT) -> str:
    return address(url, sign_in.link(gate._core, tenant, person))
