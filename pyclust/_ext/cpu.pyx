"""Which instruction set the passes use."""

import os

cdef extern from *:
    """
    #ifdef __x86_64__
    // clang-cl does not link the library behind __builtin_cpu_supports.
    struct Cpuid {
      unsigned a, b, c, d;
      explicit Cpuid(unsigned leaf) {
        __asm__("cpuid" : "=a"(a), "=b"(b), "=c"(c), "=d"(d) : "a"(leaf), "c"(0));
      }
    };

    template <class... Bits>
    static bool has(unsigned word, Bits... bits) { return (1u & ... & (word >> bits)); }

    static int widest_level() {
      enum { kFma = 12, kPopcnt = 23, kOsSaves = 27, kAvx = 28 };
      enum { kBmi = 3, kAvx2 = 5, kBmi2 = 8, kF = 16, kDq = 17, kBw = 30, kVl = 31 };
      enum { kXmm = 1, kYmm = 2, kMasks = 5, kZmmHalves = 6, kMoreZmm = 7 };
      if (Cpuid(0).a < 7 || !has(Cpuid(1).c, kFma, kPopcnt, kOsSaves, kAvx)) return 0;
      unsigned saved;  // The registers that the system keeps when it switches threads.
      __asm__ volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");
      const unsigned sets = Cpuid(7).b;
      if (!has(saved, kXmm, kYmm) || !has(sets, kBmi, kAvx2, kBmi2)) return 0;
      return has(saved, kMasks, kZmmHalves, kMoreZmm) && has(sets, kF, kDq, kBw, kVl) ? 2 : 1;
    }
    #else
    static int widest_level() { return 0; }
    #endif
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
