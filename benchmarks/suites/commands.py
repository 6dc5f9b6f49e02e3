"""Whole processes, from start to exit. The memory column does not see into them."""

import compileall
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.datasets import make_blobs

import pyclust
from pyclust.storage import write_table

from ..case import Case

PACKAGE = Path(pyclust.__file__).parent
N_ROWS, K = 1_000_000, 8

# With the faster of pandas' two parsers.
SCRIPT = f"""
import sys
import pandas as pd
from sklearn.cluster import KMeans

rows = pd.read_csv(sys.argv[1], engine="pyarrow")
rows["cluster"] = KMeans({K}, random_state=0).fit_predict(rows)
rows.to_csv(sys.argv[2], index=False)
"""


def run_python(*words: object) -> None:
    command = [sys.executable, *map(str, words)]
    subprocess.run(command, check=True, capture_output=True, cwd=PACKAGE.parent)


def through_pyclust(source: Path) -> Path:
    run_python("-m", "pyclust", "fit", source, "-k", K, "-o", out := source.with_name("ours.csv"))
    return out


def through_script(source: Path) -> Path:
    run_python("-c", SCRIPT, source, out := source.with_name("theirs.csv"))
    return out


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
                partial(through_pyclust, source),
                {"pandas and scikit-learn": partial(through_script, source)},
                same_rows_and_no_worse_clusters,
                target=2,
            )
