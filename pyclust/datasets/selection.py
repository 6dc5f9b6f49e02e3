"""Which of a file's columns are the features, and which is the classes."""

from collections.abc import Sequence
from dataclasses import dataclass

from .columns import Column
from .titles import Titles


@dataclass(frozen=True)
class Request:
    """The arguments of `read_table` that choose columns."""

    label: str | int | None
    columns: Sequence[str | int] | None
    like: list[str] | None

    @property
    def names(self) -> tuple[str, ...]:
        every = self.label, *(self.columns or ()), *(self.like or ())
        return tuple(str(each) for each in every if each is not None)


class Selection:
    """The positions of the `features` and of the `label`, and why the others are `left_out`."""

    def __init__(self, columns: list[Column], set_aside: dict[int, str], request: Request) -> None:
        self._columns, self._titles = columns, Titles([each.title for each in columns])
        self.notes: list[str] = []
        self.label = None if request.label is None else self._titles.find(request.label)
        reasons = {
            at: set_aside.get(at) or column.why_no_feature()
            for at, column in enumerate(columns)
            if at != self.label
        }
        self.features = [at for at, reason in reasons.items() if reason is None]
        if request.columns is not None:
            found = (at for each in request.columns for at in self._titles.find_all(each))
            self.features = list(dict.fromkeys(found))
        elif request.like is not None:
            self.features = self._matching(request.like, self.features)
        others = sorted(reasons.keys() - self.features)
        self.left_out = {
            columns[at].title: reasons[at] or "not chosen"
            for at in others
            if not columns[at].is_margin
        }
        self._check(request.like)

    def _matching(self, like: list[str], numeric: list[int]) -> list[int]:
        found = [self._titles.named(name) for name in like]
        lacking = [name for name, at in zip(like, found, strict=True) if at is None]
        model_has_names = not all(name.startswith("column ") for name in like)
        both_have_names = model_has_names and self._columns[0].name is not None
        if both_have_names and lacking:
            raise ValueError(
                f"the model needs columns that are not here: {Titles(lacking)}. The file has "
                f"{self._titles}. If they have other names, list them in the model's order with "
                "--columns."
            )
        if both_have_names or (not lacking and len(numeric) != len(like)):
            return [at for at in found if at is not None]
        if found != numeric:
            pairs = map("{} as {}".format, self._titles_at(numeric), like)
            self.notes.append(f"Took the features in order, for lack of names: {Titles([*pairs])}.")
        return numeric

    def _check(self, like: list[str] | None) -> None:
        if self.label is not None and self.label in self.features:
            title = self._columns[self.label].title
            raise ValueError(f"column {title!r} cannot be both a feature and the classes.")
        if not self.features:
            why = ", ".join(f"{title!r} ({reason})" for title, reason in self.left_out.items())
            raise ValueError(f"no column is left to cluster. Left out: {why or 'the classes'}.")
        if like is not None and len(like) != len(self.features):
            raise ValueError(
                f"the model has {len(like)} features, but {len(self.features)} columns are at hand "
                f"({Titles(self._titles_at(self.features))}). List them in order with --columns."
            )

    def _titles_at(self, positions: list[int]) -> list[str]:
        return [self._columns[at].title for at in positions]
