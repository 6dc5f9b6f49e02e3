"""The plane family."""

from typing import Any

import numpy as np

from ...kernels import Kernel
from ...planes.coordinates import Frame
from ...planes.lifts import Lift
from ...planes.model import PlaneModel
from . import State


def pack(model: Any) -> dict[str, Any]:
    planes: PlaneModel = model._model
    state = {
        "origin": planes.frame.shift,
        "scale": planes.frame.scale,
        "label_planes": planes.compared,
        "distance_planes": planes.measured,
        "cutoff": planes.cutoff,
    }
    if lift := planes.lift:
        origin = np.broadcast_to(lift.origin, model.n_features_in_)
        state |= {"kernel": lift.kernel, "landmarks": lift.landmarks, "kernel_origin": origin}
    return state


def unpack(model: Any, state: State) -> None:
    lift, p = None, "d"
    if "landmarks" in state:
        landmarks, origin = state.floats("landmarks", "l d"), state.floats("kernel_origin", "d")
        lift, p = Lift(state.value("kernel", Kernel), landmarks, origin), "l"
    scale = state.floats("scale", p)
    model._model = PlaneModel(
        lift,
        Frame(state.floats("origin", p), scale, rounding=np.zeros_like(scale)),
        state.floats("label_planes", f"k {p}+1"),
        state.floats("distance_planes", f"k {p}+1"),
        state.number("cutoff"),
    )
    model._n_features_out = state.sizes["k"]
