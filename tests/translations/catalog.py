"""A catalog against the source: bringing it up to date, and what is wrong with it."""

from string import Formatter

from babel.messages.catalog import Catalog
from babel.messages.pofile import read_po, write_po

from signoff.views.cards.reader import CATALOGS, ENGLISH, LANGUAGES

PATHS = [CATALOGS / f"{language}.po" for language in LANGUAGES if language != ENGLISH]


def read(path):
    if not path.exists():
        return Catalog(locale=path.stem.replace("-", "_"), project="Signoff", header_comment="", fuzzy=False)
    with path.open("rb") as file:
        return read_po(file, abort_invalid=True)


def update(path, sentences):
    """Translations and their comments are kept. One whose sentence has left the source is dropped."""
    catalog = read(path)
    before = {entry.id: entry for entry in catalog if entry.id}
    for sentence in before:
        catalog.delete(sentence)
    for sentence, files in sentences.items():
        entry = catalog.add(sentence, "", [(name, None) for name in files])
        entry.flags.clear()
        if old := before.get(sentence):
            entry.string, entry.user_comments = old.string, old.user_comments
            entry.flags |= old.flags & {"fuzzy"}
    # With no line numbers, an edit elsewhere in a file changes nothing here.
    with path.open("wb") as file:
        write_po(file, catalog, width=0, include_lineno=False, ignore_obsolete=True)


def _placeholders(text):
    try:
        return {tuple(field) for _, *field in Formatter().parse(text) if field[0] is not None}
    except ValueError:
        return None


def problems(path, sentences):
    catalog = read(path)
    for sentence, files in sentences.items():
        entry = catalog.get(sentence)
        if entry is None or not entry.string or entry.fuzzy:
            yield f"{path.name} has no translation of {sentence!r} ({files[0]})"
        elif _placeholders(entry.string) != _placeholders(sentence):
            yield f"{path.name} has other placeholders in {entry.string!r} than in {sentence!r}"
