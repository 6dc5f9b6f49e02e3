"""What the installation says about itself, against NumPy's and the libraries' own word."""

import numpy as np
import scipy
from numpy._core._multiarray_umath import __cpu_features__ as has

import pyclust
from pyclust._ext import cpu


def test_the_instruction_sets_are_those_that_numpy_finds():
    avx2 = has.get("AVX2") and has.get("FMA3")
    avx512 = avx2 and all(has[f"AVX512{part}"] for part in ("F", "DQ", "BW", "VL"))
    assert cpu.available() == cpu.LEVELS[: 1 + bool(avx2) + bool(avx512)]


def test_show_config_follows_the_settings(simd_level, capsys, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "7")
    pyclust.show_config()
    lines = {" ".join(line.split()) for line in capsys.readouterr().out.splitlines()}
    assert {f"numpy {np.__version__}", f"scipy {scipy.__version__}", "threads 7"} < lines
    assert {"native ok", "scipy ok", "osqp ok", "cvxpy ok"} < lines
    assert any(line.startswith(f"instruction set {simd_level} ") for line in lines)
