"""Compare the names of people and roles, ignoring letter case and Unicode form."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping, ValuesView
from functools import cached_property
from typing import TypeVar

T = TypeVar("T")


def fold(name: str) -> str:
    """The form in which names are compared. Letter case, Unicode form and blanks at the ends make no difference."""
    if name.isascii():
        return name.lower().strip()
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold()).strip()


def same(one: object, other: object) -> bool:
    """Whether both are text and fold to one name. None equals nothing, not even None."""
    return isinstance(one, str) and isinstance(other, str) and (one == other or fold(one) == fold(other))


def _has(names: Iterable[str], name: object) -> bool:
    return isinstance(name, str) and fold(name) in map(fold, names)


class Names(tuple[str, ...]):
    """Names in order. `in` finds any spelling."""

    __slots__ = ()

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or _has(self, name)


class NameSet(frozenset[str]):
    """`in` and `isdisjoint` find any spelling."""

    __slots__ = ()

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or _has(self, name)

    def isdisjoint(self, names: Iterable[object]) -> bool:
        return not any(name in self for name in names)

    def __repr__(self) -> str:
        return repr(frozenset(self))


class ByName(Mapping[str, T]):
    """A mapping that looks for the exact key, and then for the first key that folds to the same name."""

    def __init__(self, items: Mapping[str, T]) -> None:
        self._items = items

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {fold(name): name for name in reversed(list(self._items))}

    def spelled(self, name: str) -> str:
        """As the key is spelled; or as given, if there is none."""
        return name if name in self._items or not self._items else self._spellings.get(fold(name), name)

    def __getitem__(self, name: str) -> T:
        return self._items[self.spelled(name)]

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self.spelled(name) in self._items

    def values(self) -> ValuesView[T]:
        return self._items.values()

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)


DEFAULT_TENANT = "default"
