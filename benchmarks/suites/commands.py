"""Whole processes, from start to exit. The memory column does not see into them."""

import compileall
import re
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import numpy as np
import pandas as pd
from sklearn.datasets import make_blobs

import pyclust
from pyclust.storage import write_table

from ..case import Case

PACKAGE = Path(pyclust.__file__).parent
N_ROWS, K = 1_000_000, 8

# With the faster of pandas' two parsers.
READ = 'import sys, pandas as pd; rows = pd.read_csv(sys.argv[1], engine="pyarrow")'
FIT = f"from sklearn.cluster import KMeans; labels = KMeans({K}, random_state=0).fit_predict(rows)"
PREDICT = "import joblib; labels = joblib.load(sys.argv[1] + '.joblib').predict(rows)"
WRITE = "rows.assign(cluster=labels).to_csv(sys.argv[2], index=False)"
COUNT = "print(*(f'({size:,})' for size in pd.Series(labels).value_counts()))"
PEER = "pandas and scikit-learn"


def run_python(*words: object) -> str:
    command = [sys.executable, *map(str, words)]
    return subprocess.check_output(command, cwd=PACKAGE.parent, text=True)


def through_pyclust(source: Path, *words: object) -> Path:
    run_python("-m", "pyclust", *words, "-o", out := source.with_name("ours.csv"))
    return out


def through_script(source: Path, step: str) -> Path:
    run_python("-c", f"{READ}; {step}; {WRITE}", source, out := source.with_name("theirs.csv"))
    return out


def same_table(*paths: Path) -> None:
    ours, theirs = (pd.read_csv(path, engine="pyarrow") for path in paths)
    assert ours.equals(theirs)


def all_rows_in_k_clusters(*outputs: str) -> None:
    for output in outputs:
        sizes = [int(each.replace(",", "")) for each in re.findall(r"\(([\d,]+)\)", output)]
        assert (len(sizes), sum(sizes)) == (K, N_ROWS)


def same_rows_and_no_worse_clusters(*paths: Path) -> None:
    """Each side has its own default start, so the clusters may differ."""
    ours, theirs = (pd.read_csv(path, engine="pyarrow") for path in paths)
    assert ours.drop(columns="cluster").equals(theirs.drop(columns="cluster"))
    groups = [rows.groupby("cluster") for rows in (ours, theirs)]
    costs = [each.var(ddof=0).sum(axis=1) @ each.size() for each in groups]
    assert costs[0] <= 1.01 * costs[1], costs


def cases() -> Iterator[Case]:
    compileall.compile_dir(PACKAGE, quiet=1)  # as installing does
    blobs = make_blobs(N_ROWS, 10, centers=K, random_state=0)[0]
    inputs = {
        "10⁶ × 10 blobs, all digits": blobs,
        "10⁶ × 3 blobs, 2 decimals": blobs[:, :3].round(2),
        "10⁶ × 5 uniform, 4 decimals": np.random.default_rng(0).random((N_ROWS, 5)).round(4),
    }
    with TemporaryDirectory() as folder:
        for number, (title, X) in enumerate(inputs.items()):
            write_table(pd.DataFrame(X).add_prefix("x"), source := Path(folder, f"{number}.csv"))
            yield Case(
                f"`pyclust fit -k {K} -o out.csv`",
                title,
                partial(through_pyclust, source, "fit", source, "-k", K),
                {PEER: partial(through_script, source, FIT)},
                same_rows_and_no_worse_clusters,
                target=2,
            )
            if X.shape[1] == 3:
                yield from other_commands(title, source)


def other_commands(title: str, source: Path) -> Iterator[Case]:
    yield Case(
        f"`pyclust fit -k {K}`, writing nothing",
        title,
        partial(run_python, "-m", "pyclust", "fit", source, "-k", K),
        {PEER: partial(run_python, "-c", f"{READ}; {FIT}; {COUNT}", source)},
        all_rows_in_k_clusters,
        target=2,
    )
    model = pyclust.KMeans(K, random_state=0).fit(pd.read_csv(source, engine="pyarrow"))
    pyclust.save(model, saved := source.with_suffix(".pyclust"))
    joblib.dump(model.to_sklearn(), f"{source}.joblib")
    yield Case(
        "`pyclust predict -o out.csv`",
        title,
        partial(through_pyclust, source, "predict", saved, source),
        {PEER: partial(through_script, source, PREDICT)},
        same_table,
    )
