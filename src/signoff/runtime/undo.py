"""Put files back from an undo copy.

Everything is checked before anything is written. Each file is replaced in one rename, and an undo that was interrupted
is finished by running it again.
"""

# Paths stay text: `Path` is slow for thousands of files, and rewrites where a link leads.
# ruff: noqa: PTH101, PTH103, PTH105, PTH106, PTH108, PTH112, PTH118, PTH119, PTH120, PTH211
from __future__ import annotations

import json
import os
import stat
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from signoff.model.errors import SignoffError
from signoff.model.short_text import clip
from signoff.runtime import disk, undo_copies
from signoff.runtime.file_states import FileState, look, same, same_content, set_attributes
from signoff.runtime.undo_copies import States, file_of

#: A file is written under this name in its own folder, and then renamed.
_PART = ".signoff-undo.part"


def restore(id: str, *, force: bool = False) -> list[str]:
    """Returns the paths that the call had changed. The copy stays until it is discarded.

    `force` is for a call whose end was never noted: whatever differs from the copy is taken to be the call's work.
    """
    seen = look(str(copy := file_of(id, "zip")))
    if seen is None or undo_copies.is_expired(seen):
        raise SignoffError(
            "no_undo_copy",
            f"There is no undo copy of {id} in {copy.parent}. A copy is kept for {undo_copies.KEPT_DAYS} days, "
            "on the machine and for the user that ran the call: undo it there.",
        )
    try:
        with _one_at_a_time(), zipfile.ZipFile(copy) as archive:
            if archive.testzip():
                raise zipfile.BadZipFile
            return _restore(id, archive, force)
    except (zipfile.BadZipFile, KeyError, ValueError):
        raise SignoffError("no_undo_copy", f"The undo copy {copy} is damaged. Nothing was restored.") from None
    except OSError as error:
        raise SignoffError("undo_failed", f"The undo stopped: {error}. Mend that, and undo it again.") from None


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    import fcntl  # Windows lacks it, and must still be able to import the client.

    handle = os.open(undo_copies.folder(), os.O_RDONLY)
    try:
        fcntl.flock(handle, fcntl.LOCK_EX)
        yield
    finally:
        os.close(handle)


def _restore(id: str, archive: zipfile.ZipFile, force: bool) -> list[str]:
    paths, missing, before = undo_copies.index(archive)
    mark, note = file_of(id, "undoing"), file_of(id, "after")
    now = {path: each for path, each in undo_copies.states_now(paths).items() if os.path.basename(path) != _PART}
    after = {path: FileState(*each) for path, each in json.loads(note.read_text()).items()} if note.exists() else now
    changed = sorted(path for path in before.keys() | after.keys() if before.get(path) != after.get(path))
    if changed and not note.exists() and not force:
        raise SignoffError(
            "undo_end_unknown",
            f"The end of {id} was never reported, so its changes cannot be told from later ones. These differ from "
            f"the copy: {_some(changed)}. Nothing was restored. To put them back all the same, add --force.",
        )
    if conflicts := sorted(set(_conflicts(changed, missing, before, after, now, resumed=mark.exists()))):
        raise SignoffError(
            "changed_since",
            f"Changed since {id} ran: {_some(conflicts)}. Nothing was restored. Undo the later changes first.",
        )
    mark.touch(0o600)
    disk.flush_folder(mark.parent)
    _write(archive, changed, missing, before, after, now)
    mark.unlink()
    return changed


def _some(paths: Sequence[str]) -> str:
    return clip(", ".join(paths[:5])) + (f" and {len(paths) - 5:,} more" if len(paths) > 5 else "")


def _conflicts(
    changed: Sequence[str], missing: Sequence[str], before: States, after: States, now: States, *, resumed: bool
) -> Iterator[str]:
    """The paths at which an undo would destroy later work, or write somewhere else than the call did."""
    ours = set(changed)
    for path in changed:
        was, left, found = before.get(path), after.get(path), now.get(path)
        # An interrupted undo may have removed what was in the way, or not have set the permissions yet.
        is_half_done = resumed and (found is None or same_content(found, was) or same_content(found, left))
        if not (same(found, left) or same(found, was) or is_half_done):
            yield path
        parent = os.path.dirname(path)
        is_gone = parent not in missing and not os.path.isdir(parent)
        if parent not in ours and (is_gone or os.path.realpath(parent) != parent):
            yield parent
    for path in now.keys() - ours:
        parent = os.path.dirname(path)
        if parent in ours and not (parent in before and before[parent].is_folder):
            yield path


def _write(
    archive: zipfile.ZipFile, changed: Sequence[str], missing: Sequence[str], before: States, after: States, now: States
) -> None:
    """`changed` is sorted, so a folder comes before what it holds."""
    parents = {os.path.dirname(path) for path in changed}
    folders = sorted(path for path in parents.union(changed) if path in now and now[path].is_folder)
    for path in folders:
        if not os.access(path, os.R_OK | os.W_OK | os.X_OK):
            os.chmod(path, stat.S_IMODE(now[path].mode) | stat.S_IRWXU)
    for path in parents:
        if os.path.realpath(path) == path:
            with suppress(FileNotFoundError, NotADirectoryError):
                os.unlink(os.path.join(path, _PART))
    for path in reversed(changed):
        if path in now and (path not in before or before[path].is_folder != now[path].is_folder):
            (os.rmdir if now[path].is_folder else os.unlink)(path)
    for path in changed:
        if path in before and not same_content(before[path], now.get(path)):
            _make(archive, path, before[path])
    for path in sorted({*changed, *folders} & before.keys(), reverse=True):
        # Content that goes back gets the present time, so that build tools notice it.
        was = before[path] if path in changed else now[path]
        set_attributes(path, was, time=path not in after or same_content(was, after[path]))
    for path in reversed(missing):
        with suppress(OSError):  # Later work has put something in it.
            if os.path.realpath(path) == path:
                os.rmdir(path)
    for path in parents.union(map(os.path.dirname, missing)):
        with suppress(OSError):
            disk.flush_folder(Path(path))


def _make(archive: zipfile.ZipFile, path: str, was: FileState) -> None:
    if was.is_folder:
        return os.makedirs(path, 0o700, exist_ok=True)
    part = os.path.join(os.path.dirname(path), _PART)
    if stat.S_ISLNK(was.mode):
        os.symlink(was.content, part)
    else:
        with open(part, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(archive.read(was.content))
            file.flush()
            set_attributes(part, was, time=False)
            disk.sync(file.fileno())
    return os.replace(part, path)
