"""A cache of a fixed size, which threads may share."""

from collections import OrderedDict
from contextlib import suppress
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Recent(OrderedDict[K, V]):
    def __init__(self, size: int) -> None:
        self._size = size

    def put(self, key: K, value: V) -> None:
        """The oldest entry makes room."""
        self[key] = value
        while len(self) > self._size:
            with suppress(KeyError):  # Other threads have emptied it.
                self.popitem(last=False)
