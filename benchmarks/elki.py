"""ELKI 0.7, from the Debian package `elki`, as a peer for projected clustering."""

import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from .case import SelfTimed

JAR = Path("/usr/share/java/elki.jar")
_MAIN = "de.lmu.ifi.dbs.elki.application.KDDCLIApplication"


def is_installed() -> bool:
    return JAR.exists()


def run(X, algorithm, options, handler="ClusteringVectorDumper", flags=()) -> SelfTimed:
    """What ELKI prints, and the time that it reports without starting Java and reading X."""
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(path := Path(folder, "rows.txt"), X, "%.12f")  # Its parser fails on 18 digits.
        options = {"dbc.in": path, "algorithm": f"clustering.{algorithm}", **options}
        options |= {"evaluator": "NoAutomaticEvaluation", "resulthandler": handler}
        words = [word for name, value in options.items() for word in (f"-{name}", str(value))]
        command = ["java", "-cp", JAR, _MAIN, *flags, "-time", *words]
        output = subprocess.check_output(command, text=True)
    found = re.search(r"\.runtime: (\d+) ms\n", output)
    return SelfTimed(output if flags else output[found.end() :], int(found[1]) / 1000)


def _labels(X, algorithm, options) -> SelfTimed:
    text, seconds = run(X, algorithm, options)
    return SelfTimed(np.array(text.split()[: len(X)], int), seconds)


def _projected(X, algorithm, k, n_dims, options):
    sizes = {"projectedclustering.k": k, "projectedclustering.l": n_dims}
    return _labels(X, algorithm, sizes | options)


def proclus(X, k, n_dims, seed) -> SelfTimed:
    return _projected(X, "subspace.PROCLUS", k, n_dims, {"proclus.seed": seed})


def orclus(X, k, n_dims, seed) -> SelfTimed:
    return _projected(X, "correlation.ORCLUS", k, n_dims, {"orclus.seed": seed})


def doc(X, width, alpha, beta, seed) -> SelfTimed:
    options = {"doc.w": width, "doc.alpha": alpha, "doc.beta": beta, "doc.random-seed": seed}
    return _labels(X, "subspace.DOC", options)


def clique_subspaces(X, n_bins, density) -> SelfTimed:
    """How many subspaces of each dimension have dense cells. Listing their rows takes minutes."""
    options = {"clique.xsi": n_bins, "clique.tau": density}
    text, seconds = run(X, "subspace.CLIQUE", options, "DiscardResultHandler", ["-verbose"])
    counts = map(int, re.findall(r"-dimensional dense subspaces: (\d+)", text))
    return SelfTimed([count for count in counts if count], seconds)


def clique(X, n_bins, density) -> SelfTimed:
    """Each cluster's number of features and its row numbers."""
    options = {"clique.xsi": n_bins, "clique.tau": density}
    text, seconds = run(X, "subspace.CLIQUE", options, "ResultWriter")
    clusters = [
        (
            re.search(r"Dimensions: \[(.*)\]", part)[1].count(",") + 1,
            np.sort(np.array(re.findall(r"^ID=(\d+)", part, re.M), int)) - 1,
        )
        for part in text.split("# Cluster: ")[1:]
    ]
    return SelfTimed(clusters, seconds)
