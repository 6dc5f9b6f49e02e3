"""The studies of the papers that pyclust's families come from, each by its own protocol."""

from collections.abc import Iterable

from ..._core.arguments import check_choice
from ...storage.atomic import FilePath
from ..runner import Runner
from . import fuzzy, kmeans, planes, projected
from .findings import Reproduction
from .sources import Shelf

__all__ = ["Reproduction", "reproduce"]

_STUDIES = {"planes": planes, "fuzzy": fuzzy, "projected": projected, "kmeans": kmeans}


def reproduce(
    paper: str,
    data: FilePath | None = None,
    *,
    sets: Iterable[str] | None = None,
    kernel: str | None = None,
    download: bool = True,
    n_jobs: int | None = None,
    checkpoint: FilePath | None = None,
    verbose: int = 0,
) -> Reproduction:
    """Run a paper's study, and check its claims against the results.

    Parameters
    ----------
    paper : "planes", "fuzzy", "projected" or "kmeans"
    data : path, optional
        A folder with a table for each set, such as `glass.csv`, with the classes last. Sets that
        are not there come with scikit-learn or from OpenML, or are listed in `missing`.
    sets : list of str, optional
        Only these of the paper's sets.
    kernel : "coarse" or "full", optional
        Runs the planes paper's kernel study in place of its linear one. "coarse" thins out the
        paper's grid; "full" has 13 times the fits.
    download : bool
        Whether OpenML may be asked.
    n_jobs, checkpoint, verbose
        As in `compare`.

    Examples
    --------
    >>> reproduce("kmeans", download=False).missing.keys()
    dict_keys(['watermelon'])
    """
    study = _STUDIES[check_choice("paper", paper, _STUDIES)]
    if kernel is not None and study is not planes:
        raise ValueError("Only the planes paper has a kernel study apart.")
    options = {} if kernel is None else {"kernel": check_choice("kernel", kernel, planes.SEARCHES)}
    wanted = study.SETS if sets is None else [sets] if isinstance(sets, str) else list(sets)
    names = [check_choice(f"A set of the {paper} paper", name, study.SETS) for name in wanted]
    runner, shelf = Runner(n_jobs, checkpoint, verbose), Shelf(data, download)
    found = shelf.fetch(names)
    if not found and study is not kmeans:
        raise ValueError(" ".join(["No data set could be had.", *shelf.missing.values()]))
    return Reproduction(study.run(found, runner, **options), shelf.origins, shelf.missing)
