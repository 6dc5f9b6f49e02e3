"""Times the x86-64 wheel beside the local build, on jobs that spend their time in the kernels."""

import argparse
import json
import subprocess
import tempfile
import zipfile
from pathlib import Path

from .tools import ROOT, built_wheel

ROUNDS = 3
# Each build runs this in its own folder, and so imports its own package.
JOBS = """
import json, timeit, warnings
import numpy as np
import pyclust as pc
from pyclust.datasets import make_planes, make_subspaces
from pyclust.neighbors import nearest_neighbors

warnings.simplefilter("ignore")
X = np.random.default_rng(0).normal(size=(40_000, 32))
planes = make_planes(100_000, random_state=0)[0]
subspaces = make_subspaces(10_000, random_state=0)[0]
same = {"random_state": 0, "n_jobs": 1}
jobs = {
    "KMeans": lambda: pc.KMeans(64, init=X[:64], max_iter=10, **same).fit(X),
    "FuzzyCMeans": lambda: pc.FuzzyCMeans(16, m=1.1, init=X[:16], max_iter=10, **same).fit(X),
    "LSTWSVC": lambda: pc.LSTWSVC(3, **same).fit(planes),
    "TWSVC": lambda: pc.TWSVC(3, **same).fit(planes),
    "PROCLUS": lambda: pc.PROCLUS(4, **same).fit(subspaces),
    "distances": lambda: pc.pairwise_distances(X[:3000], X[-1000:], "manhattan", n_jobs=1),
    "neighbours": lambda: nearest_neighbors(X[:5000], 10, n_jobs=1),
}
print(json.dumps({name: min(timeit.repeat(job, number=1, repeat=4)) for name, job in jobs.items()}))
"""


def time_jobs(python: Path, folder: str | Path) -> dict[str, float]:
    return json.loads(subprocess.check_output([python, "-c", JOBS], cwd=folder))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m wheels.speed", description=__doc__)
    parser.add_argument("python", type=Path, help="a Python that has pyclust's dependencies")
    python = parser.parse_args().python.absolute()
    with tempfile.TemporaryDirectory() as unpacked, zipfile.ZipFile(built_wheel()) as archive:
        archive.extractall(unpacked)
        rounds = [(time_jobs(python, ROOT), time_jobs(python, unpacked)) for _ in range(ROUNDS)]
    print(f"{'Job':<12} {'Local':>10} {'Wheel':>10}  Wheel / local")
    for job in rounds[0][0]:
        local, wheel = (
            1e3 * min(times[job] for times in build) for build in zip(*rounds, strict=True)
        )
        print(f"{job:<12} {local:7.1f} ms {wheel:7.1f} ms  {wheel / local:.2f}")


if __name__ == "__main__":
    main()
