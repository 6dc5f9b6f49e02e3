// Passes for problems without bounds, whose answer solves Px + q = 0.
#pragma once

#include "cholesky.hpp"

namespace pyclust {
namespace PYCLUST_LEVEL {

// The greatest magnitude in Px + q, for a p × p matrix.
template <class>
double steepest_slope(const double* P, Index p, const double* x, const double* q) {
  double steepest = 0;
  for (Index i = 0; i < p; ++i) {
    const double slope = __builtin_fabs(dot(P + i * p, x, p) + q[i]);
    if (!(slope < kInfinity<double>)) return kInfinity<double>;
    steepest = max(steepest, slope);
  }
  return steepest;
}

template <class>
bool are_finite(const double* values, Index size) {
  Doubles zeros = {};
  Index i = 0;
  for (; i + kDoubles <= size; i += kDoubles) zeros += 0 * load(values + i);
  double zero = sum_lanes(zeros);
  for (; i < size; ++i) zero += 0 * values[i];
  return zero == 0;
}

}  // namespace PYCLUST_LEVEL

PYCLUST_PASS(are_finite)
PYCLUST_PASS(cholesky)
PYCLUST_PASS(steepest_slope)
PYCLUST_PASS(substitute)

}  // namespace pyclust
