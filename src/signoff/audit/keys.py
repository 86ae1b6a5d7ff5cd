"""The key file. It is never in the database, which holds only its fingerprint."""

from __future__ import annotations

import base64
import hmac
import os
import secrets
import tempfile
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from signoff.model.errors import SignoffError

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

_NONCE = 12


def key_path(database: Path | str) -> Path:
    """`SIGNOFF_KEY_FILE`; else beside a SQLite file; else in the user's home."""
    if given := os.environ.get("SIGNOFF_KEY_FILE"):
        return Path(given).expanduser()
    return (database.parent if isinstance(database, Path) else Path.home() / ".signoff") / "signoff.key"


class Keys:
    """One key for each purpose, derived from the 32 bytes in the file."""

    def __init__(self, root: bytes) -> None:
        self._root = root

    @classmethod
    def open(cls, path: Path, fingerprint: str | None) -> Keys:
        """Read the key, making it first if the database has none yet."""
        try:
            if fingerprint is None and not path.exists():
                _create(path)
            root = bytes.fromhex(path.read_text("utf-8-sig"))
        except (OSError, ValueError) as error:
            raise _wrong_key(f"The key file {path} cannot be used ({error}).") from error
        keys = cls(root)
        if len(root) != 32 or fingerprint not in (None, keys.fingerprint):
            raise _wrong_key(f"{path} does not hold this database's key.")
        return keys

    def _derive(self, purpose: str) -> bytes:
        return hmac.digest(self._root, purpose.encode(), "sha256")

    @property
    def fingerprint(self) -> str:
        return self._derive("fingerprint").hex()[:32]

    def digest(self, text: str) -> str:
        """A keyed digest. A plain one of a call's arguments would let a short secret be guessed."""
        return hmac.digest(self._digest_key, text.encode(errors="surrogatepass"), "sha256").hex()[:40]

    @cached_property
    def _digest_key(self) -> bytes:
        return self._derive("digest")

    @cached_property
    def _cipher(self) -> AESGCM:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        return AESGCM(self._derive("secrets"))

    def seal(self, text: str, owner: str) -> str:
        """Encrypt, bound to the id of what owns the secret."""
        nonce = secrets.token_bytes(_NONCE)
        return base64.b64encode(nonce + self._cipher.encrypt(nonce, text.encode(), owner.encode())).decode()

    def unseal(self, sealed: str, owner: str) -> str:
        from cryptography.exceptions import InvalidTag

        try:
            data = base64.b64decode(sealed)
            return self._cipher.decrypt(data[:_NONCE], data[_NONCE:], owner.encode()).decode()
        except (InvalidTag, ValueError):
            raise SignoffError(
                "plan_tampered", f"The stored secrets of {owner} have been altered. Make a new call."
            ) from None

    @cached_property
    def signer(self) -> Ed25519PrivateKey:
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

        return Ed25519PrivateKey.from_private_bytes(self._derive("signing"))

    @property
    def public_key(self) -> str:
        """The Ed25519 public key, in hexadecimal."""
        return self.signer.public_key().public_bytes_raw().hex()


def _create(path: Path) -> None:
    """Processes that start together must all end up with the same, complete file."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:  # Made with mode 0600.
        draft.write(secrets.token_hex(32) + "\n")
        draft.flush()
        os.fsync(draft.fileno())
        with suppress(FileExistsError):
            os.link(draft.name, path)
    # The database is about to depend on this file, so its name must survive a power cut too.
    with suppress(OSError):  # Not every system can sync a folder.
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _wrong_key(why: str) -> SignoffError:
    return SignoffError(
        "wrong_key",
        f"{why} Every process on one database needs the same key: copy the key file from where the "
        "database was first opened, and point SIGNOFF_KEY_FILE at it.",
    )
