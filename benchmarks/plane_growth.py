"""How the time and memory of a default plane fit grow. Run `python -m benchmarks.plane_growth`."""

import timeit
import tracemalloc
from functools import partial

from pyclust import ILSTWSVC, KPC, LSTWSVC, TWSVC
from pyclust.datasets import make_planes

CASES = [
    *((method, None, 3, 200_000) for method in (KPC, TWSVC, LSTWSVC, ILSTWSVC)),
    *((method, "rbf", 16, 10_000) for method in (TWSVC, LSTWSVC)),
]

if __name__ == "__main__":
    print("| Method | Larger input | Its time | Over a tenth of the rows | Its memory |")
    print("|---|---|--:|--:|--:|")
    for method, kernel, d, n in CASES:
        seconds = []
        for n_rows in (n, 10 * n):
            X = make_planes(n_rows, d, 4, random_state=0)[0]
            fit = partial(method(4, kernel=kernel, random_state=0).fit, X)
            seconds.append(min(timeit.repeat(fit, number=1, repeat=2)))
        tracemalloc.start()
        fit()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        name = method.__name__ + (", RBF" if kernel else "")
        growth = f"{seconds[1]:.2f} s | {seconds[1] / seconds[0]:.1f}×"
        print(f"| {name} | {n_rows:,} × {d} | {growth} | {peak / 1e6:.0f} MB |", flush=True)
