"""Fuzzy and kernel clustering."""

from typing import Any

from ...fuzzy import FuzzyCMeans
from ...fuzzy.feature_space import FeatureSpace
from ...fuzzy.gaussian_space import GaussianSpace
from ...fuzzy.input_space import InputSpace
from ...fuzzy.landmarks import GivenLandmarks, KernelLandmarks
from ...fuzzy.space import Centers
from ...kernels import Kernel
from . import State
from .centers import pack_frame, unpack_frame


def pack(model: Any) -> dict[str, Any]:
    space, centers = model._space, model._centers
    state = {"m": model._m, "beta": model._beta, "strengths": centers.strengths}
    state |= {"centers": centers.points, "distance_scale": space.scale}
    if isinstance(space, InputSpace):
        n_views = len(space._layout[0]) - 1
        return state | pack_frame(space.frame) | {"terms_apart": n_views == len(space.strengths)}

    state |= {"coefficients": centers.duals, "center_norms": centers.norms}
    landmarks = space._landmarks
    if isinstance(landmarks, GivenLandmarks):
        state |= {"landmark_columns": landmarks.columns, "row_norm": landmarks.norm}
    else:
        state |= {"landmarks": landmarks.rows, "kernels": landmarks.views}
    return state | ({"projections": space._roots} if space._projected else {})


def unpack(model: Any, state: State) -> None:
    read_space = _feature_space if "coefficients" in state else _input_space
    model._space, model._centers = read_space(state)
    model._space.scale = state.number("distance_scale")
    model._m, model._beta = state.number("m"), state.number("beta")
    if isinstance(model, FuzzyCMeans):
        model._is_spherical = model._space.frame.spherical


def _input_space(state: State) -> tuple[InputSpace, Centers]:
    space = InputSpace(frame := unpack_frame(state))
    if "kernel_" in state:
        space = GaussianSpace(
            frame, state.value("kernel_", Kernel), state.value("terms_apart", bool)
        )
    strengths = state.floats("strengths", str(len(space.strengths)))
    return space, Centers(state.floats("centers", "k d"), strengths)


def _feature_space(state: State) -> tuple[FeatureSpace, Centers]:
    landmarks: KernelLandmarks | GivenLandmarks
    if "landmarks" in state:
        landmarks = KernelLandmarks(state.value("kernels", list), state.floats("landmarks", "l d"))
    else:
        columns = state.indices("landmark_columns", "l", range(state.sizes["d"]))
        landmarks = GivenLandmarks(columns, state.number("row_norm"))
    space = FeatureSpace(landmarks, None, projected="projections" in state)
    if "projections" in state:
        space._roots = state.value("projections", list)
    n_views = landmarks.n_views
    points, duals = (
        state.floats(n, f"k {n_views * len(landmarks)}") for n in ("centers", "coefficients")
    )
    strengths, norms = (
        state.floats("strengths", f"{n_views}"),
        state.floats("center_norms", f"k {n_views}"),
    )
    return space, Centers(points, strengths, duals, norms)
