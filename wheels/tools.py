"""Where the built files go, and the programs that are fetched to build and check them."""

import os
import shutil
import subprocess
import tarfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
DIST = ROOT / "dist"
WORK = ROOT / "build" / "wheels"
GLIBC = "2.28"
OLDEST_PYTHON = "3.11"
CONDA_PLATFORMS = {"x86_64": "linux-64", "aarch64": "linux-aarch64", "windows": "win-64"}
GCC_VERSIONS = {"x86_64": "12", "aarch64": "14"}  # The x86-64 kernels are tuned on GCC 12.


def run(*command: str | Path, cwd: Path = ROOT, **variables: str | Path) -> None:
    """Run a command with some more environment variables, and raise if it fails."""
    subprocess.run(command, cwd=cwd, env=os.environ | variables, check=True)


def fetch(*packages: str, machine: str = "x86_64") -> Path:
    """The folder of an environment with these conda-forge packages, made on first use."""
    prefix = WORK / "programs" / "-".join([*packages, machine]).replace("=", "-")
    done = prefix / "complete"
    if not done.exists():
        if not shutil.which("micromamba"):
            raise SystemExit(f"micromamba must be on the path, to fetch {' and '.join(packages)}.")
        shutil.rmtree(prefix, ignore_errors=True)
        options = ["--channel=conda-forge", f"--platform={CONDA_PLATFORMS[machine]}", "--no-pyc"]
        run("micromamba", "create", "--yes", "--quiet", "--prefix", prefix, *options, *packages)
        done.touch()
    return prefix


def fetch_compiler(machine: str) -> Path:
    """GCC for that machine, beside the oldest glibc that the wheels serve."""
    target = CONDA_PLATFORMS[machine]
    return fetch(f"gxx_impl_{target}={GCC_VERSIONS[machine]}", f"sysroot_{target}={GLIBC}")


def built(pattern: str) -> Path:
    """The one file in dist/ that matches."""
    found = list(DIST.glob(pattern))
    if len(found) != 1:
        raise FileNotFoundError(f"dist/ has {len(found)} files like {pattern}; run `make wheels`.")
    return found[0]


def built_wheel(machine: str = "x86_64") -> Path:
    return built(f"*_{machine}.whl")


def unpack_source(folder: Path) -> Path:
    """Replace `folder` by the source distribution, and return the place of its pyproject.toml."""
    shutil.rmtree(folder, ignore_errors=True)
    with tarfile.open(built("*.tar.gz")) as archive:
        archive.extractall(folder, filter="data")
    return next(folder.iterdir())
