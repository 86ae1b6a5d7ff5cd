"""What Microsoft Entra ID does differently from other OpenID providers."""

import re
from collections.abc import Collection, Mapping
from typing import Any
from urllib.parse import urlsplit

#: In the issuer of `/common` and `/organizations`, which sign for every directory in the world.
ANY_DIRECTORY = "{tenantid}"
#: Lets a person's token ask Microsoft Graph for that person's groups.
SCOPE = "User.Read"
_PERSONAL_ACCOUNTS = "9188040d-6c67-4c5b-b112-36a304b66dad"
_GROUPS_A_REQUEST = 20


def is_id(text: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", text, re.IGNORECASE))


def describes(metadata: Mapping[str, Any]) -> bool:
    """By the discovery document, since the host differs between Microsoft's clouds."""
    return "msgraph_host" in metadata or ANY_DIRECTORY in str(metadata.get("issuer"))


def member_name(claims: Mapping[str, Any]) -> str | None:
    """A member's sign-in name. Only the directory's admins set it, and only in a domain that they have verified."""
    directory, name = str(claims.get("tid", "")), claims.get("upn") or claims.get("preferred_username")
    if not is_id(directory) or directory == _PERSONAL_ACCOUNTS or not isinstance(name, str) or "@" not in name:
        return None
    is_guest = directory not in str(claims.get("idp", directory)) or str(claims.get("acct")) == "1"
    return None if is_guest or "#EXT#" in name.upper() else name


def has_too_many_groups(claims: Mapping[str, Any], claim: str) -> bool:
    """Above 200 groups, the token only says that there are some."""
    return claim in (claims.get("_claim_names") or ()) or (claim == "groups" and bool(claims.get("hasgroups")))


async def groups_among(client: Any, token: Any, metadata: Mapping[str, Any], groups: Collection[str]) -> list[str]:
    """Those that the person is in. The address in the token is not used: it may be that of a retired API."""
    if names := [group for group in groups if not is_id(group)]:
        raise ValueError(f"Microsoft Graph takes a group's object ID, and {names[0]} is not one")
    url = f"{urlsplit(metadata['issuer']).scheme}://{metadata['msgraph_host']}/v1.0/me/checkMemberGroups"
    asked, found = sorted(groups), list[str]()
    for start in range(0, len(asked), _GROUPS_A_REQUEST):
        answer = await client.post(url, token=token, json={"groupIds": asked[start : start + _GROUPS_A_REQUEST]})
        found += answer.raise_for_status().json()["value"]
    return found
