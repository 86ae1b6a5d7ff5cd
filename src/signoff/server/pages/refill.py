"""Put what was typed back into a form that was refused. It works on the finished page, so no template takes part."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from html import escape, unescape
from html.parser import HTMLParser
from itertools import accumulate

#: A hidden field that names the form's text fields, for when the form is no longer on the page.
TEXTS = "texts"
#: Hidden fields that differ each time the same form is shown.
_NEW_EACH_TIME = frozenset({"csrf", "key", "plan_hash", "pauses", "warned", TEXTS})
_TEXT_FIELD = re.compile(r'<(?:textarea|input type="text")[^>]*? name="([^"]+)"')
_PASSWORD_IN_URL = re.compile(r"(^\s*[\w+.-]+://[^/:@\s]*:)\S+(?=@)|([?&](?:pass|password)=)[^&\s]+", re.IGNORECASE)


def text_fields(html: str) -> str:
    """The value for `TEXTS`, given the inside of a form."""
    return " ".join(map(unescape, _TEXT_FIELD.findall(html)))


def texts(posted: Mapping[str, str]) -> list[tuple[str, str]]:
    """What was typed into the text fields, which never include one for a password."""
    names = dict.fromkeys(posted.get(TEXTS, "").split())
    return [(name, _without_password(posted[name])) for name in names if posted.get(name, "").strip()]


def _without_password(text: str) -> str:
    return _PASSWORD_IN_URL.sub(r"\1\2", text) if re.fullmatch(r"\s*[\w+.-]+://\S{1,2000}\s*", text) else text


@dataclass
class _Tag:
    name: str
    attributes: dict[str, str | None]
    start: int
    end: int
    #: The `details` around it.
    folds: tuple["_Tag", ...]
    #: The name under which it is sent. An option has that of its list.
    field: str
    #: What a text area holds, and where that ends.
    text: str = ""
    text_end: int = 0

    def written(self, **changes: str | None) -> str:
        """None removes an attribute."""
        given = {name: value or "" for name, value in self.attributes.items()} | changes
        pairs = (f' {name}="{escape(value)}"' for name, value in given.items() if value is not None)
        return f"<{self.name}{''.join(pairs)}>"


@dataclass
class _Form:
    tag: _Tag
    hidden: dict[str, str] = field(default_factory=dict)
    controls: list[_Tag] = field(default_factory=list)


class _Forms(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self.found: list[_Form] = []
        self._html, self._lines = html, [0, *accumulate(len(line) + 1 for line in html.split("\n"))]
        self._folds: list[_Tag] = []
        self._form: _Form | None = None
        self._list = ""
        self.feed(html)

    def _here(self) -> int:
        line, column = self.getpos()
        return self._lines[line - 1] + column

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given, start = dict(attrs), self._here()
        end, name = start + len(self.get_starttag_text() or ""), given.get("name") or ""
        made = _Tag(tag, given, start, end, tuple(self._folds), self._list if tag == "option" else name)
        if tag == "details":
            self._folds.append(made)
        elif tag == "select":
            self._list = name
        elif tag == "form":
            self.found.append(form := _Form(made))
            self._form = form
        elif self._form and given.get("type") == "hidden":
            self._form.hidden[name] = given.get("value") or ""
        elif self._form and made.field and tag in ("input", "textarea", "option"):
            self._form.controls.append(made)

    def handle_endtag(self, tag: str) -> None:
        if tag == "details":
            self._folds.pop()
        elif tag == "select":
            self._list = ""
        elif tag == "form":
            self._form = None
        elif tag == "textarea" and self._form and self._form.controls:
            area = self._form.controls[-1]
            area.text, area.text_end = self._html[area.end : self._here()].strip(), self._here()


def refill(html: str, address: str, posted: Mapping[str, str], *, stale: bool) -> str | None:
    """None if the page no longer has the form.

    A form with the class `shows-state` starts with what is stored. If it was `stale`, the newer values are left alone.
    """
    forms = [each for each in _Forms(html).found if _is_sent_to(each, address)]
    # Forms that share an address name their step and their subject in hidden fields.
    form = next((each for each in forms if "do" not in each.hidden or _has_same_subject(each, posted)), None)
    if form is None:
        return None
    chosen = {tag.field for tag in form.controls if {"checked", "selected"} & tag.attributes.keys()}
    keeps_state = stale and "shows-state" in (form.tag.attributes.get("class") or "")
    edits: dict[tuple[int, int], str] = {}
    folds = list(form.tag.folds)
    for tag in form.controls:
        shows_state = tag.field in chosen or tag.attributes.get("type") == "checkbox" or _text_of(tag)
        if not (keeps_state and shows_state) and (filled := _filled(tag, posted)):
            edits[tag.start, tag.text_end or tag.end] = filled
            folds += tag.folds if posted.get(tag.field) else ()
    edits |= {(fold.start, fold.end): fold.written(open="") for fold in folds}
    parts, done = [], 0
    for (start, end), text in sorted(edits.items()):
        parts += [html[done:start], text]
        done = end
    return "".join(parts) + html[done:]


def _is_sent_to(form: _Form, address: str) -> bool:
    given = form.tag.attributes
    return given.get("method") == "post" and (given.get("action") or address).partition("?")[0] == address


def _has_same_subject(form: _Form, posted: Mapping[str, str]) -> bool:
    return all(posted.get(name, "") == value for name, value in form.hidden.items() if name not in _NEW_EACH_TIME)


def _text_of(tag: _Tag) -> str:
    is_text = tag.name == "input" and tag.attributes.get("type") != "radio"
    return tag.attributes.get("value") or "" if is_text else tag.text


def _filled(tag: _Tag, posted: Mapping[str, str]) -> str | None:
    kind, typed = tag.attributes.get("type"), posted.get(tag.field)
    is_chosen = "" if typed == tag.attributes.get("value", "on") else None
    if kind == "checkbox" and "required" in tag.attributes:  # A confirmation is given anew.
        return None
    if kind in ("checkbox", "radio"):
        return tag.written(checked=is_chosen)
    if typed is None or kind == "password" or "readonly" in tag.attributes:
        return None
    if tag.name == "option":
        return tag.written(selected=is_chosen)
    typed = _without_password(typed)
    return f"{tag.written()}\n{escape(typed)}" if tag.name == "textarea" else tag.written(value=typed)
