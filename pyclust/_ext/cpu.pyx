"""Which instruction set the passes use."""

import os

cdef extern from *:
    """
    static int widest_level() {
    #ifdef __x86_64__
      #define HAS __builtin_cpu_supports
      if (!(HAS("avx2") && HAS("fma") && HAS("bmi") && HAS("bmi2"))) return 0;
      return HAS("avx512f") && HAS("avx512dq") && HAS("avx512bw") && HAS("avx512vl") ? 2 : 1;
    #else
      return 0;
    #endif
    }
    """
    int widest_level()

LEVELS = ("baseline", "avx2", "avx512")


def available():
    """The instruction sets that this processor and system can run, narrowest first."""
    return LEVELS[:widest_level() + 1]


def current():
    return LEVELS[level]


def select(name):
    global level
    if name not in available():
        raise ValueError(
            f"PYCLUST_SIMD={name!r} cannot run on this machine; "
            f"unset it or choose one of {', '.join(available())}."
        )
    level = LEVELS.index(name)


select(os.environ.get("PYCLUST_SIMD") or LEVELS[widest_level()])
