// Run-time choice among the copies of a pass that setup.py compiles, one per instruction set.
//
// A pass is a template on T (float or double) in namespace pyclust::PYCLUST_LEVEL whose first
// argument is a const T*. PYCLUST_PASS(name), in namespace pyclust, then defines
// pyclust::name(level, arguments...) for Cython to call.
//
// Passes must not use out-of-line templates of the standard library, such as std::vector: the
// linker keeps one copy of each, which may be the one with instructions that the processor lacks.
#pragma once

#include <type_traits>

#define PYCLUST_JOIN_(a, b) a##_##b
#define PYCLUST_JOIN(a, b) PYCLUST_JOIN_(a, b)

namespace pyclust {
// Stands in for the first argument where its type is known only at run time.
struct Floats {
  const void* data;
  bool is_single;
};

struct Copies {
  void (*of_float)();
  void (*of_double)();

  template <class T, class Function>
  Function pick() const {
    return reinterpret_cast<Function>(std::is_same_v<T, float> ? of_float : of_double);
  }
};
}  // namespace pyclust

#ifdef PYCLUST_LEVEL

#define PYCLUST_PASS(name)                                       \
  extern const Copies PYCLUST_JOIN(name, PYCLUST_LEVEL) = {      \
      reinterpret_cast<void (*)()>(&PYCLUST_LEVEL::name<float>), \
      reinterpret_cast<void (*)()>(&PYCLUST_LEVEL::name<double>)};

#else

#define PYCLUST_LEVEL baseline

#ifdef __x86_64__
#define PYCLUST_WIDEN(name) \
  if (level > 0) pass = (level == 1 ? name##_avx2 : name##_avx512).pick<T, decltype(pass)>();
#else
#define PYCLUST_WIDEN(name)
#endif

#define PYCLUST_PASS(name)                                                                 \
  extern const Copies name##_avx2, name##_avx512;                                          \
  template <class T, class... Rest>                                                        \
  auto name(int level, const T* first, Rest... rest) {                                     \
    auto pass = &baseline::name<T>;                                                        \
    PYCLUST_WIDEN(name)                                                                    \
    return pass(first, rest...);                                                           \
  }                                                                                        \
  template <class... Rest>                                                                 \
  auto name(int level, Floats first, Rest... rest) {                                       \
    return first.is_single ? name(level, static_cast<const float*>(first.data), rest...)   \
                           : name(level, static_cast<const double*>(first.data), rest...); \
  }

#endif
