"""Time and anonymous memory of fits on a 4 GB memory map, beside the same fits in memory.

Run as `python -m benchmarks.large_map [NAME ...]`. It needs Linux, 16 GB of memory and 10 GB of
temporary disk.
"""

import re
import sys
import tempfile
import threading
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

import pyclust

from .inputs import overlapping

SHAPE, PART = (2**26, 16), 2**20
MODELS = [
    pyclust.KMeans(8),
    pyclust.KPC(3),
    pyclust.TWSVC(3, max_iter=1, max_cccp_iter=1),
    pyclust.FuzzyCMeans(8, m=1.2, max_iter=5),
]


def write_rows(path: Path) -> None:
    rows, part = np.lib.format.open_memmap(path, "w+", np.float32, SHAPE), overlapping(PART, 16, 8)
    for start in range(0, len(rows), PART):
        np.add(part, np.float32(start * 1e-10), out=rows[start : start + PART])
    rows.flush()


def anonymous_bytes() -> int:
    return 1024 * int(re.findall(r"RssAnon:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def fit(model, path: Path, mmap_mode: str | None) -> tuple[float, int, np.ndarray]:
    """The seconds, the process's peak anonymous memory, and some of the labels."""
    warnings.simplefilter("ignore", ConvergenceWarning)
    clone(model).fit(overlapping(1000, 16, 8))  # for its imports
    rows = np.load(path, mmap_mode)
    readings, done = [anonymous_bytes()], threading.Event()

    def watch() -> None:
        while not done.wait(0.01):
            readings.append(anonymous_bytes())

    threading.Thread(target=watch, daemon=True).start()
    started = time.perf_counter()
    fitted = clone(model).set_params(random_state=0).fit(rows)
    seconds = time.perf_counter() - started
    done.set()
    return seconds, max(readings), np.array(fitted.labels_[::1000])


def compare(path: Path, names: list[str]) -> None:
    print("| Fit | In memory | Memory map | Speed | Anonymous memory |\n|---|--:|--:|--:|--:|")
    for model in MODELS:
        if not names or type(model).__name__ in names:
            with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
                usual, _, expected = fresh.submit(
                    fit, model, path, None
                ).result()  # Caches the file.
                seconds, peak, labels = fresh.submit(fit, model, path, "r").result()
            assert np.array_equal(labels, expected)
            figures = f"{usual:.1f} s | {seconds:.1f} s | {usual / seconds:.2f}× | {peak / 1e6:.0f}"
            print(f"| `{model}` | {figures} MB |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write_rows(path := Path(folder, "rows.npy"))
        compare(path, sys.argv[1:])
