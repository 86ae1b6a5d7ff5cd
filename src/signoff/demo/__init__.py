"""A small shop behind a real gate, and stories that show what the gate does for it."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from unittest.mock import patch

from signoff.demo import reader_stories, release_story  # noqa: F401  Importing them adds their stories.
from signoff.demo.narration import Narrator
from signoff.demo.shop import Shop
from signoff.demo.stories import STORIES
from signoff.demo.tools import POLICY, build
from signoff.sdk.gate import Gate


@contextmanager
def opened() -> Iterator[tuple[Gate, Shop]]:
    """The gate and the shop, in a temporary folder which is removed afterwards."""
    with (
        tempfile.TemporaryDirectory(prefix="signoff-demo-") as folder,
        _open_gate(Path(folder)) as gate,
        closing(build(gate, Path(folder, "shop.db"))) as shop,
    ):
        yield gate, shop


def play(gate: Gate, shop: Shop, narrator: Narrator, names: Iterable[str] = STORIES) -> None:
    stories = [STORIES[name] for name in names]
    narrator.opening(gate.people.list())
    for number, story in enumerate(stories, 1):
        narrator.begin(number, len(stories), story.title)
        story.play(gate, shop, narrator)
    narrator.closing(gate.actions())


def _open_gate(folder: Path) -> Gate:
    # With no key file named, the key is made beside the database, and the user's own is left alone.
    with patch.dict(os.environ):
        os.environ.pop("SIGNOFF_KEY_FILE", None)
        return Gate(folder / "signoff.db", policy=POLICY)
