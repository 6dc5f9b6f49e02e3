// Exponentials and logarithms of whole vectors, good to a few units in the last place.
#pragma once

#include "simd.hpp"

namespace pyclust::PYCLUST_LEVEL {

constexpr double kLn2 = 0.693147180559945309417, kLog2E = 1.442695040888963407360;

template <class V>
using Lane = std::decay_t<decltype(V{}[0])>;

template <class T>
struct Format {
  using Bits = Vec<std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>;
  static constexpr int kFraction = std::numeric_limits<T>::digits - 1;
  static constexpr int kBias = std::numeric_limits<T>::max_exponent - 1;
  // Adding this rounds to an integer n, and leaves n + kBias in the lowest bits.
  static constexpr T kRounder = T(3ull << (kFraction - 1)) + kBias;
};

// The series of (2^f − 1) / f in f, and of log₂((1 + s) / (1 − s)) / s in s².
template <class T>
struct Series {
  static constexpr int kExpTerms = sizeof(T) == 4 ? 7 : 12, kLogTerms = sizeof(T) == 4 ? 5 : 10;
  T exp[kExpTerms] = {}, log[kLogTerms] = {};

  constexpr Series() {
    double term = 1;
    for (int i = 0; i < kExpTerms; ++i) exp[i] = T(term *= kLn2 / (i + 1));
    for (int i = 0; i < kLogTerms; ++i) log[i] = T(2 * kLog2E / (2 * i + 1));
  }
};
template <class T>
constexpr Series<T> kSeries;

// Odd and even terms go apart, which halves the chain of dependent steps.
template <class V, class T, int N>
PYCLUST_INLINE V polynomial(V x, const T (&terms)[N]) {
  const V square = x * x;
  V parts[2];
  PYCLUST_UNROLL
  for (int i = N - 1; i >= 0; --i)
    parts[i % 2] = i >= N - 2 ? splat(terms[i]) : parts[i % 2] * square + terms[i];
  return parts[1] * x + parts[0];
}

// Splits 2^x into power × (1 + excess). Where that would be subnormal, the power is 0.
template <class V>
PYCLUST_INLINE void split_exp2(V x, V& power, V& excess) {
  using T = Lane<V>;
  using F = Format<T>;
  x = max(x, splat(T(-F::kBias)));
  const V rounded = x + F::kRounder, fraction = x - (rounded - F::kRounder);
  power = (V)((typename F::Bits)rounded << F::kFraction);
  excess = fraction * polynomial(fraction, kSeries<T>.exp);
}

// 2^x, for x from −∞ up to the type's largest exponent.
template <class V>
PYCLUST_INLINE V exp2(V x) {
  V power, excess;
  split_exp2(x, power, excess);
  return power * excess + power;
}

// 1 − 2^x, accurate near x = 0 too.
template <class V>
PYCLUST_INLINE V one_minus_exp2(V x) {
  V power, excess;
  split_exp2(x, power, excess);
  return (1 - power) - power * excess;
}

// For x ≥ 0. Zero and subnormal numbers give about the type's least exponent.
template <class V>
PYCLUST_INLINE V log2(V x) {
  using T = Lane<V>;
  using F = Format<T>;
  using Bits = typename F::Bits;
  // x = mantissa × 2^exponent, with the mantissa between √½ and √2.
  const Bits one = (Bits)splat(T(1)), least = (Bits)splat(T(0.70710678118654752));
  const Bits biased = ((Bits)x + (one - least)) >> F::kFraction;
  const V mantissa = (V)((Bits)x + one - (biased << F::kFraction));
  const V exponent = (V)(biased + (Bits)splat(F::kRounder - F::kBias)) - F::kRounder;
  const V s = (mantissa - 1) / (mantissa + 1);
  return s * polynomial(s * s, kSeries<T>.log) + exponent;
}

template <class V>
PYCLUST_INLINE V tanh(V x) {
  const V rise = one_minus_exp2(abs(x) * Lane<V>(-2 * kLog2E)), size = rise / (2 - rise);
  return x < 0 ? -size : size;
}

// x^n for a whole n ≥ 1.
template <class V>
PYCLUST_INLINE V whole_power(V x, unsigned n) {
  V result = x;
  for (int bit = 30 - __builtin_clz(n); bit >= 0; --bit) {
    result *= result;
    if (n >> bit & 1) result *= x;
  }
  return result;
}

}  // namespace pyclust::PYCLUST_LEVEL
