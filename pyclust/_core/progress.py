"""The progress bar that `verbose` turns on."""

from collections.abc import Iterable


def steps(count: int, title: str, verbose: int) -> Iterable[int]:
    """`range(count)`, with a bar on standard error if `verbose`."""
    if not verbose:
        return range(count)
    from tqdm.auto import trange

    return trange(count, desc=title)
