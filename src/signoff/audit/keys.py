"""The key file. It is never in the database, which holds only its fingerprint."""

from __future__ import annotations

import base64
import hmac
import os
import secrets
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from signoff.model.errors import SignoffError
from signoff.runtime import disk, text_files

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
    """One key for each purpose, derived from 32 bytes in the file. Each rotation adds a line to it.

    The line that the database names encrypts and signs, and any line may decrypt. Digests always come from the
    first, or a call made before a rotation would not be recognised after it.
    """

    def __init__(self, roots: list[bytes], current: int = 0, path: Path | None = None) -> None:
        self._roots, self._root, self._path = roots, roots[current], path

    @classmethod
    def open(cls, path: Path, fingerprint: str | None) -> Keys:
        """Read the key, making it first if the database has none yet."""
        roots = _read(path, create=fingerprint is None)
        known = [cls(roots, index).fingerprint for index in range(len(roots))]
        if not roots or any(len(root) != 32 for root in roots) or fingerprint not in (None, *known):
            raise _wrong_key(f"{path} does not hold this database's key.")
        return cls(roots, known.index(fingerprint) if fingerprint else -1, path)

    def _derive(self, purpose: str) -> bytes:
        return hmac.digest(self._root, purpose.encode(), "sha256")

    @property
    def fingerprint(self) -> str:
        """It covers the first line too, so a file that has lost its first line is refused."""
        return self._derive(f"fingerprint {self._digest_key.hex()}").hex()[:32]

    def digest(self, text: str) -> str:
        """A keyed digest. A plain one of a call's arguments would let a short secret be guessed."""
        # Copying a prepared HMAC is faster than setting up its key again.
        digest = self._digester.copy()
        digest.update(text.encode(errors="surrogatepass"))
        return digest.hexdigest()[:40]

    @cached_property
    def _digester(self) -> hmac.HMAC:
        return hmac.new(self._digest_key, digestmod="sha256")

    @cached_property
    def _digest_key(self) -> bytes:
        return hmac.digest(self._roots[0], b"digest", "sha256")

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

        for keys in self._all():
            with suppress(InvalidTag, ValueError):
                data = base64.b64decode(sealed)
                return keys._cipher.decrypt(data[:_NONCE], data[_NONCE:], owner.encode()).decode()
        why = f"The stored secrets of {owner} have been altered, or are under a key that the key file here lacks."
        raise SignoffError("plan_tampered", why)

    def _all(self) -> Iterator[Keys]:
        """The file is read again, since another process may have rotated the key."""
        yield self
        roots = _read(self._path, create=False) if self._path and self._path.exists() else self._roots
        yield from (Keys([root]) for root in roots[::-1] if root != self._root)

    @property
    def public_keys(self) -> list[str]:
        return [keys.public_key for keys in self._all()]

    @cached_property
    def signer(self) -> Ed25519PrivateKey:
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

        return Ed25519PrivateKey.from_private_bytes(self._derive("signing"))

    @property
    def public_key(self) -> str:
        """The Ed25519 public key, in hexadecimal."""
        return self.signer.public_key().public_bytes_raw().hex()


def _read(path: Path, *, create: bool) -> list[bytes]:
    try:
        if create and not path.exists():
            _write(path, [secrets.token_bytes(32)])
        return list(map(bytes.fromhex, text_files.read(path, "wrong_key").split()))
    except SignoffError as error:
        raise _wrong_key(error.message) from error
    except (OSError, ValueError) as error:
        raise _wrong_key(f"The key file {path} cannot be used ({error}).") from error


def add_key(path: Path) -> str:
    """Add a key to the file, and return its fingerprint."""
    roots = [*_read(path, create=False), secrets.token_bytes(32)]
    try:
        _write(path.resolve(), roots)
    except OSError as error:
        raise SignoffError("wrong_key", f"The key file {path} cannot be written ({error}).") from error
    return Keys(roots, -1).fingerprint


def _write(path: Path, roots: list[bytes]) -> None:
    """Processes that start together must all end up with the same, complete file."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with disk.draft_beside(path) as draft:
        draft.write_bytes("".join(f"{root.hex()}\n" for root in roots).encode())
        disk.flush(draft)
        if len(roots) == 1:
            with suppress(FileExistsError):
                disk.give_name(draft, path)
        else:
            draft.replace(path)
    # The database is about to depend on this file, so its name must survive a power cut too.
    disk.flush_folder(path.parent)


def _wrong_key(why: str) -> SignoffError:
    return SignoffError(
        "wrong_key",
        f"{why} Every process on one database needs the same key: copy the key file from where the "
        "database was first opened, and point SIGNOFF_KEY_FILE at it.",
    )
