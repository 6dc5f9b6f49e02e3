// Vectors as wide as the instruction set being compiled, and the few operations that the
// compiler's vector types lack.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <new>
#include <utility>

#include "dispatch.hpp"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#define PYCLUST_INLINE inline __attribute__((always_inline))
#define PYCLUST_UNROLL _Pragma("GCC unroll 32")

namespace pyclust::PYCLUST_LEVEL {

using Index = std::ptrdiff_t;

#if defined(__AVX512F__)
constexpr int kVectorBytes = 64, kRegisters = 32;
#define PYCLUST_X86(name) _mm512_##name
#elif defined(__AVX2__)
constexpr int kVectorBytes = 32, kRegisters = 16;
#define PYCLUST_X86(name) _mm256_##name
#elif defined(__x86_64__)
constexpr int kVectorBytes = 16, kRegisters = 16;
#define PYCLUST_X86(name) _mm_##name
#else
constexpr int kVectorBytes = 16, kRegisters = 32;
#endif

template <class T>
constexpr int kLanes = kVectorBytes / sizeof(T);
template <class T>
constexpr T kInfinity = std::numeric_limits<T>::infinity();

template <class T, int N>
struct VectorOf {
  typedef T type __attribute__((vector_size(N * sizeof(T))));
};
template <class T, int N = kLanes<T>>
using Vec = typename VectorOf<T, N>::type;
// Integers as wide as T: the type of a comparison, and of indices chosen by one.
template <class T>
using IntVec = decltype(Vec<T>{} < Vec<T>{});

constexpr Index round_up(Index n, Index step) { return (n + step - 1) / step * step; }

// These three take scalars and vectors alike.
template <class V>
PYCLUST_INLINE V min(V a, V b) {
  return a < b ? a : b;
}
template <class V>
PYCLUST_INLINE V max(V a, V b) {
  return a > b ? a : b;
}
template <class V>
PYCLUST_INLINE V abs(V a) {
  if constexpr (std::is_arithmetic_v<V>) {
    return a < 0 ? -a : a;
  } else {
    using Bits = decltype(a < a);
    return (V)((Bits)a & ~(Bits)(-V{}));
  }
}

template <class T>
PYCLUST_INLINE Vec<T> splat(T value) {
  return value - Vec<T>{};
}

// Loads one vector of T from values of type Stored, which need not be aligned.
template <class T, class Stored>
PYCLUST_INLINE Vec<T> load_as(const Stored* from) {
  Vec<Stored, kLanes<T>> stored;
  std::memcpy(&stored, from, sizeof stored);
#ifdef __AVX2__
  // GCC would convert each half by itself, and pass one of them through memory.
  if constexpr (std::is_same_v<T, double> && std::is_same_v<Stored, float>)
    return PYCLUST_X86(cvtps_pd)(stored);
#endif
  return __builtin_convertvector(stored, Vec<T>);
}

template <class T>
PYCLUST_INLINE Vec<T> load(const T* from) {
  return load_as<T>(from);
}

// Stores each lane converted to Stored.
template <class Stored, class V>
PYCLUST_INLINE void store(Stored* to, V values) {
  constexpr int lanes = sizeof values / sizeof values[0];
  const auto converted = __builtin_convertvector(values, Vec<Stored, lanes>);
  std::memcpy(to, &converted, sizeof converted);
}

// Stores the first `count` lanes, or all if there are fewer.
template <class Stored, class V>
PYCLUST_INLINE void store_first(Stored* to, V values, Index count) {
  if (count >= Index(sizeof values / sizeof values[0])) return store(to, values);
  for (Index lane = 0; lane < count; ++lane) to[lane] = Stored(values[lane]);
}

template <class V>
PYCLUST_INLINE V sqrt(V a) {
#ifdef __x86_64__
  if constexpr (sizeof a[0] == 4)
    return PYCLUST_X86(sqrt_ps)(a);
  else
    return PYCLUST_X86(sqrt_pd)(a);
#else
  for (unsigned lane = 0; lane < sizeof a / sizeof a[0]; ++lane) a[lane] = __builtin_sqrt(a[lane]);
  return a;
#endif
}

// Bit i is set where a[i] < b[i].
template <class V>
PYCLUST_INLINE uint32_t less_bits(V a, V b) {
#if defined(__AVX512F__)
  if constexpr (sizeof a[0] == 4)
    return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ);
  else
    return _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ);
#elif defined(__x86_64__)
  if constexpr (sizeof a[0] == 4)
    return PYCLUST_X86(movemask_ps)((V)(a < b));
  else
    return PYCLUST_X86(movemask_pd)((V)(a < b));
#else
  uint32_t bits = 0;
  for (unsigned lane = 0; lane < sizeof a / sizeof a[0]; ++lane)
    bits |= (a[lane] < b[lane]) << lane;
  return bits;
#endif
}

template <class V>
PYCLUST_INLINE auto sum_lanes(V values) {
  constexpr int lanes = sizeof values / sizeof values[0];
  if constexpr (lanes == 2) {
    return values[0] + values[1];
  } else {
    Vec<std::decay_t<decltype(values[0])>, lanes / 2> halves[2];
    std::memcpy(halves, &values, sizeof values);
    return sum_lanes(halves[0] + halves[1]);
  }
}

// Calls visit(i) for each set bit i, lowest first.
template <class Visit>
PYCLUST_INLINE void for_each_bit(uint64_t bits, Visit visit) {
  for (; bits; bits &= bits - 1) visit(__builtin_ctzll(bits));
}

// Zeroed, aligned scratch memory. Throws std::bad_alloc, so declare passes `except +`.
template <class T>
class Buffer {
 public:
  explicit Buffer(Index size) : data_(static_cast<T*>(::operator new(size * sizeof(T), kAlign))) {
    std::memset(static_cast<void*>(data_), 0, size * sizeof(T));
  }
  Buffer(const Buffer&) = delete;
  ~Buffer() { ::operator delete(data_, kAlign); }
  operator T*() const { return data_; }
  T* data() const { return data_; }

 private:
  static constexpr std::align_val_t kAlign{64};
  T* data_;
};

}  // namespace pyclust::PYCLUST_LEVEL
