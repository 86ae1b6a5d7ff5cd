"""Where the servers behind the proxy are: a command, an address, or an `mcpServers` file."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pydantic

from signoff.model import bounds, canonical
from signoff.model.errors import SignoffError

_VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")


class Source(pydantic.BaseModel):
    """One server. Members that only a host knows, such as `autoApprove`, are ignored."""

    model_config = pydantic.ConfigDict(frozen=True, coerce_numbers_to_str=True)

    name: str
    command: str | None = None
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: str | None = None
    url: str | None = None
    headers: dict[str, str] = {}
    type: str | None = None
    #: Strict, since `"true"` as text would be taken and the server started all the same.
    disabled: pydantic.StrictBool = False
    #: A command that is typed gets the proxy's environment, as it would have had the host's.
    inherits: bool = False

    @property
    def place(self) -> str:
        """Identifies this server, so that an approval does not hold for another server with the same tools."""
        folder = self.command and str(Path(self.cwd or ".").resolve())
        return canonical.digest(json.dumps([self.model_dump(), folder], sort_keys=True))[:16]


def typed(words: Sequence[str], name: str | None, headers: Sequence[str]) -> Source:
    if not words[0].lower().startswith(("http://", "https://")):
        if headers:
            raise SignoffError("invalid_upstream", "--header is for a server that is given by its URL.")
        return Source(name=name or Path(words[0]).name, command=words[0], args=list(words[1:]), inherits=True)
    pairs = [header.partition(":") for header in headers]
    if len(words) > 1 or not all(colon for _, colon, _ in pairs):
        raise SignoffError("invalid_upstream", "Give the URL alone, and each header as --header 'Name: value'.")
    return Source(
        name=name or "server", url=words[0], headers={key.strip(): _filled(text.strip()) for key, _, text in pairs}
    )


def _filled(value: Any) -> Any:
    """`${NAME}` and `${NAME:-default}`, as hosts read them."""

    def variable(found: re.Match[str]) -> str:
        if (given := os.environ.get(found[1], found[2])) is None:
            raise SignoffError("invalid_upstream", f"The environment variable {found[1]} is not set.")
        return given

    if isinstance(value, dict):
        return {key: _filled(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_filled, value))
    return _VARIABLE.sub(variable, value) if isinstance(value, str) else value


def read(path: Path) -> list[Source]:
    def invalid(why: object) -> SignoffError:
        return SignoffError("invalid_upstream", f"{path}: {why}")

    try:
        with path.open("rb") as file:
            data = canonical.parse(file.read(bounds.POLICY_BYTES + 1), bounds.POLICY_BYTES, subject="It is")
    except OSError as error:
        raise invalid(f"{error.strerror}.") from None
    except SignoffError as error:
        raise invalid(error.message) from None
    servers = data.get("mcpServers", data.get("servers")) if isinstance(data, dict) else None
    if not isinstance(servers, dict) or not all(isinstance(each, dict) for each in servers.values()):
        raise invalid('It must be {"mcpServers": {"NAME": {"command": ..., "args": [...]}}}, in that letter case.')
    found = []
    for name, entry in servers.items():
        if entry.get("disabled") is True:
            continue
        try:
            source = Source.model_validate({**_filled(entry), "name": name, "inherits": False})
        except pydantic.ValidationError as error:
            problem = error.errors()[0]
            raise invalid(f"{name}.{'.'.join(map(str, problem['loc']))}: {problem['msg']}.") from None
        if miscased := [key for key in entry if key != key.lower() and key.lower() in Source.model_fields]:
            raise invalid(f"{name}: Write `{miscased[0]}` in lower case.")
        if bool(source.command) == bool(source.url):
            raise invalid(f"{name}: Give either `command` or `url`.")
        if not re.fullmatch(r"[\w.-]+", name, re.ASCII):
            raise invalid(f"{name!r} goes into its tools' names, so use only letters, digits, dots, _ and -.")
        found.append(source)
    if not found:
        raise invalid("It lists no server that is enabled.")
    return found
