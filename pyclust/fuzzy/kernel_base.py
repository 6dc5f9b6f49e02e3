"""From an estimator's kernel arguments to the space in which it works."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from .._core.arguments import check_choice, check_flag, check_integer, is_auto
from .._core.arrays import take
from .._core.base import TrainingSet
from .._core.blocks import sample_indices
from ..kernels import RBF, Kernel, Sum, resolve
from .base import SpaceClusterer, scatters
from .feature_space import FeatureSpace
from .gaussian_space import GaussianSpace, allows_input_centers
from .input_space import frame_of
from .landmarks import GivenLandmarks, KernelLandmarks, is_definite, known_norm
from .samples import Samples
from .space import Centers, Space

# Up to so many rows, all are landmarks. The second is for kernels that must be factored.
_MOST_EXACT_ROWS, _MOST_FACTORED_ROWS = 2500, 1024
_N_LANDMARKS = 512


@dataclass(repr=False, eq=False)
class KernelClusterer(SpaceClusterer):
    """Adds the kernel, and the choice of where centres lie."""

    _: KW_ONLY
    kernel: Any = "rbf"
    centers: str = "auto"
    n_landmarks: int | str = "auto"

    learn_weights = False  # an argument of the fuzzy estimators only
    _widening = 1.0  # of the Gaussians that are given by name

    def _make_space(self, samples: Samples) -> Space:
        place = check_choice("centers", self.centers, ("auto", "input", "feature"))
        check_flag("learn_weights", self.learn_weights)
        kernel: Any = "precomputed" if self._is_precomputed else self._resolve(samples)
        self.kernel_ = kernel
        allows_input = not isinstance(kernel, str) and allows_input_centers(kernel)
        if place == "input" and not allows_input:
            raise ValueError(
                f"centers='input' needs RBF or Linear kernels, not {kernel!r}. Use 'feature'."
            )
        space: Space
        self._count_landmarks(samples, True)  # A bad count is refused even if none is needed.
        if isinstance(kernel, str):
            samples.collect("A precomputed kernel")
            space = self._given_space(samples)
        elif allows_input and (place != "feature" or _is_linear(kernel)):
            frame = frame_of(samples.training.rows, samples.n_jobs)
            space = GaussianSpace(frame, kernel, self.learn_weights)
        else:
            samples.collect(f"{type(self).__name__} with centres in the feature space")
            space = self._feature_space(kernel, samples)
        samples.are_whole = space.needs_all_rows
        if self.learn_weights:
            row = take(samples.training.rows, slice(1))
            seen = [row] if self._is_precomputed else [term.select(row) for _, term in kernel.terms]
            n_columns = np.array([each.size for each in seen])
            space.learn_from(scatters(space, samples, self._is_robust()), n_columns)
        return space

    def _resolve(self, samples: Samples) -> Kernel:
        specs = self.kernel if isinstance(self.kernel, list | tuple) and self.kernel else None
        parts = [self._resolve_one(spec, samples) for spec in specs or [self.kernel]]
        return sum(parts[1:], parts[0])

    def _resolve_one(self, spec: Any, samples: Samples) -> Kernel:
        if isinstance(spec, Kernel):
            return spec
        sample, name = samples.small, spec if isinstance(spec, str) else None
        rows, weights = sample.rows, sample.weights
        if self._is_robust() and name != "linear" and not (usual := self._usual(samples)).all():
            rows, weights = rows[usual], sample.shares()[usual]

        def width(some_rows: np.ndarray) -> float:
            gaussian: Any = resolve("rbf", some_rows, weights)
            return gaussian.sigma * self._widening

        if name == "rbf":
            return RBF(width(rows))
        if name == "two-rbf":
            sigma = width(rows)
            return 0.6 * RBF(sigma) + 0.3 * RBF(2 * sigma)
        if name == "per-column":
            widths = [width(column[:, None]) for column in rows.T]
            return Sum(tuple((1 / len(widths), RBF(s, columns=[j])) for j, s in enumerate(widths)))
        try:
            return resolve(spec, rows, weights)
        except ValueError as error:
            error.add_note("This estimator also takes 'two-rbf', 'per-column' and 'precomputed'.")
            raise

    def _usual(self, samples: Samples) -> np.ndarray:
        """The rows of the small sample that set a robust width."""
        return samples.small.is_near

    def _feature_space(self, kernel: Kernel, samples: Samples) -> FeatureSpace:
        definite = is_definite(kernel)
        chosen = self._choose_landmarks(samples, definite)
        rows = samples.training.rows[chosen].astype(np.float64)
        views: list = [term for _, term in kernel.terms] if self.learn_weights else [kernel]
        is_exact = definite and isinstance(chosen, slice)
        return FeatureSpace(KernelLandmarks(views, rows), None if is_exact else rows, not definite)

    def _given_space(self, samples: Samples) -> FeatureSpace:
        matrix, columns = samples.training.rows, _own_columns(samples.training)
        norm = known_norm(matrix, columns)
        if norm is not None and is_auto(self.n_landmarks):
            chosen: Any = slice(None)  # The matrix is paid for already.
        else:
            chosen = self._choose_landmarks(samples, norm is not None)
        is_exact = norm is not None and isinstance(chosen, slice)
        landmarks = GivenLandmarks(columns[chosen], norm or 0.0)
        return FeatureSpace(landmarks, None if is_exact else matrix[chosen], norm is None)

    def _choose_landmarks(self, samples: Samples, definite: bool) -> np.ndarray | slice:
        training = samples.training
        count = self._count_landmarks(samples, definite)
        return sample_indices(len(training.rows), count, training.rng)

    def _count_landmarks(self, samples: Samples, definite: bool) -> int:
        n_rows = len(samples.training.rows)
        if not isinstance(self.n_landmarks, str):
            return check_integer("n_landmarks", self.n_landmarks)
        wants_all = check_choice("n_landmarks", self.n_landmarks, ("auto", "all")) == "all"
        if wants_all or n_rows <= (_MOST_EXACT_ROWS if definite else _MOST_FACTORED_ROWS):
            return n_rows
        return max(_N_LANDMARKS, 4 * samples.k)

    def _keep_model(self, centers: Centers, dtype: np.dtype) -> None:
        super()._keep_model(centers, dtype)
        if self.learn_weights:
            self.kernel_weights_ = self._space.learned_weights(centers.strengths)
        else:
            terms = [(1.0, None)] if self._is_precomputed else self.kernel_.terms
            self.kernel_weights_ = np.array([weight for weight, _ in terms])

    @property
    def _is_precomputed(self) -> bool:
        return isinstance(self.kernel, str) and self.kernel == "precomputed"

    def _is_robust(self) -> bool:
        return self._is_fuzzy and not self._is_precomputed

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self._is_precomputed
        return tags


def _is_linear(kernel: Kernel) -> bool:
    """Whether the feature space is the input space, where the work is exact and cheap."""
    return allows_input_centers(kernel) and not any(isinstance(t, RBF) for _, t in kernel.terms)


def _own_columns(training: TrainingSet) -> np.ndarray:
    """Each training row's own column in a precomputed kernel."""
    kept = np.ones(len(training.rows), bool) if training.kept is None else training.kept
    if training.rows.shape[1] != len(kept):
        raise ValueError(
            "With kernel='precomputed', X must be the square matrix of the kernel between all "
            f"rows, but its shape is {len(kept), training.rows.shape[1]}."
        )
    return np.flatnonzero(kept)
