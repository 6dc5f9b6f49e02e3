"""How many candidate planes the search tries, and how it starts them."""

from typing import NamedTuple

import numpy as np

_MOST_ROWS = 4096
_WIDEST_SLAB = 3.5  # Slabs are in units of the whitened rows' spread.


class Guesses(NamedTuple):
    """One column per candidate: a random direction, a count of neighbours, and narrowing slabs."""

    directions: np.ndarray
    neighbors: np.ndarray
    slabs: np.ndarray


class Effort(NamedTuple):
    n_candidates: int
    n_local: int  # of those, how many start along a neighbourhood and not in a random direction
    local_slab: float
    least_random_slab: float
    n_rows: int  # on which they are polished
    n_steps: int
    n_refits: int
    n_failures: int  # swaps in a row that gain little, before the search ends

    @classmethod
    def at(cls, n: int, d: int, k: int, has_clutter: bool) -> "Effort":
        """In many dimensions a neighbourhood holds rows of every plane, and says little.

        There a slab as wide as the data does better: it turns towards the direction in which the
        rows crowd most about their middle.
        """
        n_rows, n_steps = min(max(16 * k * (d + 1), 512), _MOST_ROWS), min(4 + 2 * d, 30)
        if d > 4:
            return cls(64 if k * d < 40 else 128, 16, 0.5, 1.4, n_rows, n_steps, 3, n_failures=3)
        if not has_clutter:
            return cls(32, 16, 0.2, 0.4, n_rows, n_steps, n_refits=2, n_failures=2)
        is_large = n > 30_000  # Beside the fit of so many rows, a longer search costs little.
        n_rows = max(n_rows, 2048 if is_large else 768)
        return cls(64, 48, 0.1, 0.1, n_rows, 6, n_refits=1, n_failures=8 if is_large else 3)

    def utmost(self) -> "Effort":
        """For a plane that holds only a few in a hundred of the unexplained rows."""
        return self._replace(n_rows=_MOST_ROWS, n_steps=30, local_slab=0.4, n_failures=16)

    def guesses(self, d: int, last_slab: float, rng: np.random.Generator) -> Guesses:
        n, least = self.n_candidates, self.least_random_slab
        is_local, (size, slab) = np.arange(n) < self.n_local, rng.random((2, n), np.float32)
        directions = rng.standard_normal((d + 1, n), np.float32)
        directions /= np.sqrt(np.square(directions[:d]).sum(0))
        first = np.where(
            is_local, self.local_slab / 2**slab, least * (_WIDEST_SLAB / least) ** slab
        )
        progress = np.minimum(np.arange(self.n_steps, dtype=np.float32) / (self.n_steps - 2), 1)
        slabs = first * np.minimum(float(last_slab) / first, 1) ** progress[:, None]
        return Guesses(directions, 4**size * (2 * d + 2) * is_local, slabs)
