"""The k-means family."""

from typing import Any

import numpy as np

from ...kmeans import BisectingKMeans, MiniBatchKMeans, SequentialKMeans
from ...kmeans.bisecting import _Split
from ...kmeans.points import Frame
from ...kmeans.running import RunningMeans
from . import State


def pack(model: Any) -> dict[str, Any]:
    state = pack_frame(model._frame) | {"centers": model._centers()}
    if isinstance(model, BisectingKMeans) and model._splits is not None:
        pairs = np.array([each.pair for each in model._splits])
        state["split_clusters"] = np.array([each.label for each in model._splits], np.int64)
        state["split_centers"] = pairs.reshape(-1, 2, model.n_features_in_)
    if isinstance(model, MiniBatchKMeans):
        state["generator"] = model._means.rng
        state["unchecked_rows"] = model._means.n_unchecked_rows
    return state


def unpack(model: Any, state: State) -> None:
    model._frame, model._precise_centers = unpack_frame(state), state.floats("centers", "k d")
    state.floats("cluster_centers_", "k d")
    if isinstance(model, BisectingKMeans):
        model._splits = None
        if "split_clusters" in state:
            clusters = state.indices("split_clusters", "S", range(state.sizes["k"])).tolist()
            model._splits = list(map(_Split, clusters, state.floats("split_centers", "S 2 d")))
    if isinstance(model, SequentialKMeans | MiniBatchKMeans):
        model.counts_ = state.floats("counts_", "k")
    if isinstance(model, MiniBatchKMeans):
        model._means = RunningMeans(
            model._precise_centers,
            model.counts_,
            state.value("generator", np.random.Generator),
            state.value("n_steps_", int),
            state.value("unchecked_rows", int),
        )


def pack_frame(frame: Frame) -> dict[str, Any]:
    return {"origin": frame.origin, "scale": frame.scale, "spherical": frame.spherical}


def unpack_frame(state: State) -> Frame:
    return Frame(state.floats("origin", "d"), state.number("scale"), state.value("spherical", bool))
