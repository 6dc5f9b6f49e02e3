"""The names by which a user knows a file's columns."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cached_property


def fold(name: str) -> str:
    """What stays of a name when letter case and the way of joining its words are ignored."""
    return re.sub(r"[\s_-]+", " ", unicodedata.normalize("NFKC", name).casefold()).strip()


def titles_of(names: list[str]) -> list[str]:
    uses, titles = Counter(names), []
    for position, name in enumerate(names, 1):
        title = name
        while not title or uses[title] > (title == name):
            title = f"{title} column {position}".lstrip()
        titles.append(title)
    return titles


class Titles:
    """Finds columns by title or by position."""

    def __init__(self, titles: Sequence[str]) -> None:
        self._titles = titles
        self._exact = {title: position for position, title in enumerate(titles)}

    def named(self, wanted: str) -> int | None:
        """The position of this title, or else of the only one that folds to the same."""
        if wanted in self._exact or wanted.startswith("-"):
            return self._exact.get(wanted)
        alike = self._folded.get(fold(wanted), [])
        return alike[0] if len(alike) == 1 else None

    def find(self, wanted: str | int) -> int:
        """By name, or else by a position from 1 at the left or −1 at the right."""
        if isinstance(wanted, str) and (position := self.named(wanted)) is not None:
            return position
        count = len(self._titles)
        if re.fullmatch(r"-?\d+", str(wanted)) and 1 <= abs(number := int(wanted)) <= count:
            return number - 1 if number > 0 else count + number
        raise ValueError(
            f"{'several columns are' if fold(str(wanted)) in self._folded else 'no column is'} "
            f"named {wanted!r}. Give one of {self}, or a position from 1 to {count}."
        )

    def find_all(self, wanted: str | int) -> list[int]:
        """Also takes a list such as "x,y", and a range of positions such as "2-5"."""
        if isinstance(wanted, str) and self.named(wanted) is None:
            if "," in wanted:
                parts = filter(None, map(str.strip, wanted.split(",")))
                return [position for part in parts for position in self.find_all(part)]
            if (ends := re.fullmatch(r"(\d+)-(\d+)", wanted)) and int(ends[1]) <= int(ends[2]):
                return list(range(self.find(int(ends[1])), self.find(int(ends[2])) + 1))
        return [self.find(wanted)]

    @cached_property
    def _folded(self) -> dict[str, list[int]]:
        folded: dict[str, list[int]] = {}
        for position, title in enumerate(self._titles):
            folded.setdefault(fold(title), []).append(position)
        return folded

    def __str__(self) -> str:
        titles = self._titles
        return ", ".join(titles if len(titles) <= 20 else [*titles[:10], "...", *titles[-9:]])
