// Sums along one row, in float64.
#pragma once

#include "simd.hpp"

namespace pyclust::PYCLUST_LEVEL {

// The sum of term(load, j) over j < size, where load(p) gives the doubles from p + j on.
template <class Term>
PYCLUST_INLINE double sum_over(Index size, Term term) {
  constexpr int lanes = kLanes<double>;
  double total = 0;
  Index j = 0;
  if (size >= lanes) {
    const auto at = [&](Index first) {
      return term([=](auto* p) { return load_as<double>(p + first); });
    };
    Vec<double> even = {}, odd = {};
    if (size >= 16 * lanes) {  // Two chains of additions would leave the processor half idle.
      Vec<double> third = {}, fourth = {};
      for (; j + 4 * lanes <= size; j += 4 * lanes) {
        even += at(j), odd += at(j + lanes);
        third += at(j + 2 * lanes), fourth += at(j + 3 * lanes);
      }
      even += third, odd += fourth;
    }
    for (; j + 2 * lanes <= size; j += 2 * lanes) even += at(j), odd += at(j + lanes);
    if (j + lanes <= size) even += at(j), j += lanes;
    total = sum_lanes(even + odd);
  }
  for (; j < size; ++j) total += term([=](auto* p) { return double(p[j]); });
  return total;
}

template <class V>
PYCLUST_INLINE V square(V value) {
  return value * value;
}

template <class T>
PYCLUST_INLINE double squared_norm(const T* x, Index d, double scale) {
  return sum_over(d, [&](auto get) { return square(get(x) * scale); });
}

PYCLUST_INLINE double squared_gap(const double* a, const double* b, Index d, double scale) {
  return sum_over(d, [&](auto get) { return square((get(a) - get(b)) * scale); });
}

// A row has unit length after it is multiplied by `scale`, a power of two, and then by `rest`,
// which is 0 for a row of zeros. Their product may overflow.
struct ToUnitLength {
  double scale = 1, rest;

  template <class T>
  PYCLUST_INLINE ToUnitLength(const T* x, Index size) {
    double norm = squared_norm(x, size, scale);
    if (norm < 1e-200 || norm > 1e200)
      scale = norm < 1 ? 0x1p600 : 0x1p-600, norm = squared_norm(x, size, scale);
    rest = norm > 0 ? 1 / __builtin_sqrt(norm) : 0;
  }
};

}  // namespace pyclust::PYCLUST_LEVEL
