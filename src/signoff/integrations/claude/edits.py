"""What Claude Code's file tools would write. The tests compare it with the real program on generated edits."""

import codecs
import difflib
import hashlib
import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from signoff.model.preview import Preview, Target
from signoff.readers.parts import FileChange
from signoff.readers.workspace import Workspace, holds_secret, resolved

#: The tools, and the argument that names the file.
TOOLS = {"Write": "file_path", "Edit": "file_path", "MultiEdit": "file_path", "NotebookEdit": "notebook_path"}

#: A larger file is bound by its digest, and only the call's own text is shown.
_SHOWN_BYTES = 256 * 1024
_READ_BYTES = 32 * 1024 * 1024
#: How much of a file Claude Code looks at to choose its line ending, and to tell that it is binary.
_ENDING_WINDOW, _BINARY_WINDOW = 4096, 8192
_BOM = "\ufeff"
_STRAIGHT = str.maketrans("“”‘’", "\"\"''")
#: What JavaScript takes for white space.
_BLANK = re.compile("[\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff]*")
_LINES = re.compile(r"[^\n]*\n|[^\n]+")


class _Unknown(Exception):
    """Why the result cannot be worked out."""


@dataclass(frozen=True)
class _Change:
    before: str | None
    after: str | None
    #: The same change in the call's own words, for a file that cannot be shown.
    old: str | None = None
    new: str | None = None
    places: int = 0
    note: str = ""


def _worked_out(tool: str, path: Path, args: Mapping[str, Any]) -> tuple[_Change, str | None]:
    """With the digest of the file as it is."""
    version = None
    try:
        data, version = _read(path)
        text = _decode(data) if version else None
        return {"Write": _write, "NotebookEdit": _notebook}.get(tool, _edit)(text, args), version
    except _Unknown as why:
        return _Change(None, None, note=f"The result cannot be shown: {why}."), version


def _named(tool: str, folder: str, args: Mapping[str, Any]) -> Path:
    """Claude Code drops `..` with the name before it, even if that is a link."""
    return Path(os.path.normpath(Path(folder, Path(args[TOOLS[tool]].strip()).expanduser()).absolute()))


def change(tool: str, folder: str, args: Mapping[str, Any]) -> FileChange:
    path = resolved(_named(tool, folder, args))
    found, _ = _worked_out(tool, path, args)
    if tool == "NotebookEdit":
        is_secret = holds_secret(found.before or "")
        return FileChange("write", path, replaces=(None if is_secret else found.before, found.after), note=found.note)
    replaces = None if tool == "Write" else (found.old, found.new)
    content = args["content"] if tool == "Write" and found.after is None else found.after
    return FileChange("write", path, content=content, replaces=replaces, note=found.note * (tool != "Write"))


def preview(tool: str, folder: str, args: Mapping[str, Any]) -> Preview:
    """For a plan that was made without a reader. The target's version is a digest of the file."""
    named = _named(tool, folder, args)
    path = named.resolve()
    verb = "Edit" if tool != "Write" else "Overwrite" if path.exists() else "Create"
    secret = any(map(Workspace(None).is_credential, (named, path)))
    change, version = _worked_out(tool, path, args)
    before, after, notes = change.before, change.after, [change.note]
    large = max(len((side or "").encode(errors="replace")) for side in (before, after)) > _SHOWN_BYTES
    secret = secret or bool(before and not large and holds_secret(before))
    if before and (secret or large):
        before, after = change.old, change.new
        shown = f"Only the replaced text is shown (places: {change.places})" if before else "Its old text is not shown"
        notes.append(f"{shown}, because the file {'may hold secrets' if secret else 'is large'}.")
    if secret and version:  # A bare digest would let a reader of the record test guesses at a password.
        version = hashlib.sha256(f"{version} {path.stat().st_mtime_ns}".encode()).hexdigest()[:16]
    summary = ". ".join(filter(None, [f"{verb} {path}", " ".join(filter(None, notes))]))
    return Preview(summary, targets=[Target("file", str(path), version=version, before=before, after=after)])


def _read(path: Path) -> tuple[bytes | None, str | None]:
    """The content and its digest. A missing file has neither, and a huge one only a digest."""
    if not path.exists():
        return None, None
    if not path.is_file():
        raise _Unknown("it is not a regular file")
    try:
        with path.open("rb") as file:
            data = file.read(_READ_BYTES + 1)
            digest = hashlib.sha256(data)
            while more := file.read(_READ_BYTES):
                digest.update(more)
    except OSError as error:
        raise _Unknown(f"the file cannot be read ({error.strerror})") from None
    return data if len(data) <= _READ_BYTES else None, digest.hexdigest()[:16]


def _decode(data: bytes | None) -> str:
    """Claude Code keeps a file's encoding, so its text says all."""
    if data is None:
        raise _Unknown("the file is too large")
    wide = data.startswith(codecs.BOM_UTF16_LE)
    try:
        text = data.decode("utf-16-le" if wide else "utf-8")
    except UnicodeDecodeError:
        raise _Unknown("the file is neither UTF-8 nor UTF-16LE text") from None
    if "\0" in (text[: _BINARY_WINDOW // 2] if wide else data[:_BINARY_WINDOW].decode("latin-1")):
        raise _Unknown("the file is binary")
    return text


def _write(text: str | None, args: Mapping[str, Any]) -> _Change:
    content = args["content"]
    keeps_mark = text and text.startswith(_BOM) and content and not content.startswith(_BOM)
    return _Change(text, _BOM + content if keeps_mark else content, new=content)


def _edit(text: str | None, args: Mapping[str, Any]) -> _Change:
    """Claude Code edits the text without its byte-order mark and with LF endings, then puts both back."""
    mark = _BOM if text and text.startswith(_BOM) else ""
    raw = (text or "").removeprefix(mark)
    edits, body, places = args.get("edits", [args]), raw.replace("\r\n", "\n"), 0
    for edit in edits:
        if text is None and not body and edit["old_string"]:
            raise _Unknown("the file does not exist")
        body, count = _replace(body, edit["old_string"], edit["new_string"], edit.get("replace_all") in (True, "true"))
        places += count
    units = (mark + raw)[:_ENDING_WINDOW].encode("utf-16-le")[: 2 * _ENDING_WINDOW]  # As JavaScript counts.
    window = units.decode("utf-16-le", "ignore")
    crlf, note = 2 * window.count("\r\n") > window.count("\n"), ""
    if len(raw) <= _SHOWN_BYTES and 0 < raw.count("\r\n") < raw.count("\n"):
        body = _with_mixed_endings(raw, body, crlf)
        note = "The file mixes line endings, and those of the changed lines may differ from what is shown."
    elif crlf:
        body = body.replace("\r\n", "\n").replace("\n", "\r\n")
    old, new = ("\n".join(edit[side] for edit in edits) for side in ("old_string", "new_string"))
    return _Change(text, mark + body, old, new, places, note)


def _replace(body: str, old: str, new: str, everywhere: bool) -> tuple[str, int]:
    if not old:
        if not _BLANK.fullmatch(body):
            raise _Unknown("it would create a file that exists already")
        return new, 1
    if old not in body:
        at = body.translate(_STRAIGHT).find(old.translate(_STRAIGHT))
        if at < 0:
            raise _Unknown("the text to replace is not in the file")
        old = body[at : at + len(old)]
        new = _curled(new, like=old)
    if (count := body.count(old)) > 1 and not everywhere:
        raise _Unknown(f"the text to replace is in {count} places, and the call does not say which")
    if not new and not old.endswith("\n") and f"{old}\n" in body:
        old += "\n"
    if (count := body.count(old)) * len(new) > _READ_BYTES:
        raise _Unknown("it is too large")
    return body.replace(old, new, -1 if everywhere else 1), count


def _curled(new: str, like: str) -> str:
    """Where straight quotes matched curly ones, the new text gets curly ones of that kind too."""
    for straight, curly in (('"', "“”"), ("'", "‘’")):
        if set(curly) & set(like):
            new = re.sub(f"(?<![^ \t\n\r([{{—–]){straight}", curly[0], new).replace(straight, curly[1])
    return new


def _with_mixed_endings(raw: str, body: str, crlf: bool) -> str:
    """Lines that stay keep their endings. New ones get CRLF if the file and the lines they replace have it."""
    old, new = _LINES.findall(raw), _LINES.findall(body)
    lines: list[str] = []
    matcher = difflib.SequenceMatcher(None, [line.replace("\r\n", "\n") for line in old], new)
    for tag, old_from, old_to, new_from, new_to in matcher.get_opcodes():
        near = old[old_from:old_to] or old[max(old_from - 1, 0) : max(old_from, 1)]
        added = new[new_from:new_to]
        if crlf and all(line.endswith("\r\n") or not line.endswith("\n") for line in near):
            added = [line.replace("\r\n", "\n").replace("\n", "\r\n") for line in added]
        lines += near if tag == "equal" else added
    return "".join(lines)


def _notebook(text: str | None, args: Mapping[str, Any]) -> _Change:
    """Only the cell's source is shown. Its outputs are a program's output, and are never kept."""
    mode, wanted, new = args.get("edit_mode") or "replace", args.get("cell_id"), args.get("new_source", "")
    try:
        cells = json.loads((text or "").removeprefix(_BOM))["cells"]
        ids, sources = [cell.get("id") for cell in cells], ["".join(cell["source"]) for cell in cells]
    except (ValueError, LookupError, TypeError, AttributeError):
        raise _Unknown("the file does not exist" if text is None else "the file is not a notebook") from None
    numbered = re.fullmatch(r"cell-([0-9]{1,9})", wanted or "")
    index = ids.index(wanted) if wanted and wanted in ids else int(numbered[1]) if numbered else None
    if (index is None or index >= len(cells)) and (wanted or mode != "insert"):
        raise _Unknown("the notebook has no such cell")
    if mode == "insert" or index is None:
        where = "at the start" if index is None else f"after cell {index + 1}"
        return _Change(None, new, note=f"It inserts a {args.get('cell_type') or 'code'} cell {where}.")
    if mode == "delete":
        return _Change(sources[index], "", new="", note=f"It deletes cell {index + 1} of {len(cells)}.")
    was = cells[index].get("cell_type")
    kind = args.get("cell_type") or was
    also = f", and makes it a {kind} cell" if kind != was else ""
    cleared = " The cell's outputs are cleared." if cells[index].get("outputs") else ""
    note = f"It replaces the source of cell {index + 1} of {len(cells)}{also}.{cleared}"
    return _Change(sources[index], new, new=new, note=note)
