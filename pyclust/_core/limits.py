"""Refuses a job that is too large, before it allocates, with the size and the way out."""

from typing import Any

from .arrays import chunked, is_dask
from .memory import memory_limit
from .scratch import is_mapped, require_disk

_COPIES_OF_CENTERS = 8  # that a fit holds at once, as centres, totals, changes and panels


def require_memory(n_bytes: float, job: str, way_out: str) -> None:
    """Refuse a job that is larger than the memory, before it allocates."""
    if n_bytes > (limit := memory_limit()):
        raise ValueError(
            f"{job} needs {n_bytes / 1e9:,.1f} GB of memory, and this process may use "
            f"{limit / 1e9:,.1f} GB. {way_out}"
        )


def require_int32(count: int, things: str, way_out: str) -> None:
    """For what the compiled passes number in 32 bits."""
    if count >= 2**31:
        raise ValueError(f"X has {count:,} {things}, and the limit is {2**31 - 1:,}. {way_out}")


def require_center_memory(k: int, n_features: int) -> None:
    job = f"Fitting {k:,} dense centres of {n_features:,} features"
    require_memory(8 * _COPIES_OF_CENTERS * k * n_features, job, "Use fewer of either.")


def require_room(rows: Any, n_bytes: float, job: str, way_out: str) -> None:
    """`require_memory` for what is kept beside the rows: on their disk, or on their workers."""
    if is_dask(rows):
        chunked().require_workers_memory(rows.nbytes + n_bytes, job, way_out)
    else:
        (require_disk if is_mapped(rows) else require_memory)(n_bytes, job, way_out)
