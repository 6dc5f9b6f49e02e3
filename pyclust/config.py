"""What a bug report needs to say about the installation."""

import platform
from importlib import metadata

from threadpoolctl import threadpool_info

from . import solvers
from ._core.threads import resolve_jobs
from ._ext import cpu

_DISTRIBUTIONS = (
    "pyclust-planes",
    "numpy",
    "scipy",
    "scikit-learn",
    "osqp",
    "cvxpy",
    "pandas",
    "matplotlib",
    "dask",
)


def show_config() -> None:
    """Print the versions, the instruction set, the threads and whether each back end works."""
    versions = {name: _version(name) for name in _DISTRIBUTIONS}
    blas = [
        f"{library['internal_api']} {library['version']}"
        for library in threadpool_info()
        if library["user_api"] == "blas"
    ]
    sections: dict[str, dict] = {
        "Versions": {"Python": platform.python_version()} | versions,
        "Machine": {
            "system": platform.platform(),
            "instruction set": f"{cpu.current()} (available: {', '.join(cpu.available())})",
            "threads": resolve_jobs(None),
            "BLAS": ", ".join(sorted(set(blas))) or "unknown",
        },
        "Back ends": {name: solvers.diagnose(name) or "ok" for name in solvers.available()},
    }
    for title, facts in sections.items():
        print(title, *(f"  {name:<16} {value}" for name, value in facts.items()), sep="\n")


def _version(distribution: str) -> str:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return "not installed"
