"""Projected and subspace clustering."""

from typing import Any

import numpy as np

from ..._core.scaling import Extent
from ...projected import CLIQUE, DOC
from ...projected.boxes import Box
from ...projected.clique import _MAX_BINS
from ...projected.fences import Fences
from ...projected.mixtures import Mixtures
from ...projected.models import Axes, Bases
from ...projected.sparsity import RowSparsity, ValueSparsity
from ...projected.stages import StagedClusterer
from ...projected.table import Frame
from . import State, within


def pack(model: Any) -> dict[str, Any]:
    if isinstance(model, CLIQUE):
        grid = {"low": model._extent.low, "high": model._extent.high, "n_bins": model._n_bins}
        return grid | {"cells": model._cells, "cell_labels": model._numbers}
    frame = model._frame
    state = {"origin": frame.origin, "scale": frame.scale, "varies": frame.varies}
    if isinstance(model, DOC):
        return state | _pack_boxes(model._boxes, frame) | {"widths": model._widths}
    if isinstance(model, StagedClusterer) and model._hides_values:
        state |= _pack_relevance(model)
    state["fences"] = _pack_fences(model._fences, frame)
    return state | _pack_prototypes(model._model)


def unpack(model: Any, state: State) -> None:
    if isinstance(model, CLIQUE):
        low, high = state.floats("low", "d"), state.floats("high", "d")
        model._extent = Extent((low + high) / 2, low, high)
        model._n_bins = state.integer("n_bins", most=_MAX_BINS)
        items = range(len(low) * model._n_bins)
        model._cells = [within("cells", each, items) for each in state.value("cells", list)]
        count = len(model._cells)
        model._numbers = state.indices("cell_labels", f"{count + 1}", range(-1, count), np.int32)
        return
    varies = state.array("varies", "d", bool)
    model._frame = Frame(state.floats("origin", "d"), state.number("scale"), varies)
    state.sizes["p"] = int(varies.sum())
    if isinstance(model, DOC):
        model._boxes, model._widths = _unpack_boxes(state), state.floats("widths", "p")
        return
    model._model = _unpack_prototypes(state)
    model._fences = _unpack_fences(state)
    if isinstance(model, StagedClusterer):
        model._hides_values = "mixture_terms" in state
        if model._hides_values:
            _unpack_relevance(model, state)


def _pack_fences(fences: Fences, frame: Frame) -> np.ndarray:
    sides = np.tile([[-np.inf], [np.inf]], int(frame.varies.sum()))
    sides[:, fences.columns] = fences.low, fences.high
    return sides


def _unpack_fences(state: State) -> Fences:
    low, high = state.floats("fences", "2 p")
    columns = np.flatnonzero(np.isfinite(low))
    return Fences(columns, low[columns], high[columns])


def _pack_boxes(boxes: list[Box], frame: Frame) -> dict[str, Any]:
    shape = len(boxes), int(frame.varies.sum())
    subspaces = np.zeros(shape, bool)
    for subspace, box in zip(subspaces, boxes, strict=True):
        subspace[box.features] = True
    return {"centers": np.reshape([box.center for box in boxes], shape), "subspaces": subspaces}


def _unpack_boxes(state: State) -> list[Box]:
    pairs = zip(state.floats("centers", "K p"), state.array("subspaces", "K p", bool), strict=True)
    return [Box(0.0, center, np.flatnonzero(subspace)) for center, subspace in pairs]


def _pack_prototypes(model: Axes | Bases) -> dict[str, Any]:
    if isinstance(model, Bases):
        return {
            "centers": model.centers,
            "bases": model.subspaces,
            "breaks_ties": model.breaks_ties,
        }
    costs = {"factors": model.factors, "offsets": model.offsets, "power": model.power}
    return {"centers": model.centers, "subspaces": model.subspaces} | costs


def _unpack_prototypes(state: State) -> Axes | Bases:
    centers = state.floats("centers", "k p")
    if "bases" in state:
        return Bases(centers, state.floats("bases", "k q p"), state.value("breaks_ties", bool))
    return Axes(
        centers,
        state.floats("factors", "k p"),
        state.floats("offsets", "k"),
        state.array("subspaces", "k p", bool),
        state.integer("power", most=2),
    )


def _pack_relevance(model: Any) -> dict[str, Any]:
    sparsity, mixtures = model._sparsity, model._mixtures
    state = {
        "kept_features": model._features,
        "mixture_shift": mixtures.shift,
        "mixture_unit": mixtures.unit,
        "mixture_terms": mixtures.terms,
        "mixture_is_dense": mixtures.is_dense,
        "mixture_is_gamma": mixtures.is_gamma,
    }
    if isinstance(sparsity, RowSparsity):
        return state | {"sample": sparsity._sample, "neighborhood": sparsity._count}
    return state | {"run_limits": sparsity._midpoints, "run_variances": sparsity._variances}


def _unpack_relevance(model: Any, state: State) -> None:
    model._features = state.array("kept_features", "p", bool)
    model._mixtures = Mixtures(
        state.floats("mixture_shift", "p"),
        state.floats("mixture_unit", "p"),
        state.floats("mixture_terms", "p c 3"),
        state.array("mixture_is_dense", "p c", bool),
        state.value("mixture_is_gamma", bool),
    )
    if "sample" in state:
        sample = state.floats("sample", "s p")
        model._sparsity = RowSparsity(sample, state.integer("neighborhood", most=len(sample)))
    else:
        model._sparsity = ValueSparsity.__new__(ValueSparsity)  # Its sample is not kept.
        model._sparsity._midpoints = state.floats("run_limits", "p R")
        model._sparsity._variances = state.floats("run_variances", "p R+1")
