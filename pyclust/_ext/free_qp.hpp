// Passes for problems without bounds, whose answer solves Px + q = 0.
#pragma once

#include "cholesky.hpp"
#include "columns.hpp"

namespace pyclust {
namespace PYCLUST_LEVEL {

// The greatest magnitude in Px + q, for a symmetric p × p matrix; infinity if one is not a number.
template <class>
double steepest_slope(const double* P, Index p, const double* x, const double* q) {
  Doubles steepest = {};
  const auto include = [&](Doubles slopes) {
    steepest = max(steepest, slopes == slopes ? abs(slopes) : kInfinity<double>);
  };
  // Short rows are summed as columns, which needs no sum across lanes.
  Index done = 0;
  if (p <= 32)
    for (; done + kDoubles <= p; done += kDoubles) {
      Tile<double, 1, 1> tile;
      tile.fold(x, 0, 1, P + done, p, p);
      include(tile.at[0][0] + load(q + done));
    }
  for (; done < p; ++done) include(splat(dot(P + done * p, x, p) + q[done]));
  double greatest = 0;
  for (int lane = 0; lane < kDoubles; ++lane) greatest = max(greatest, steepest[lane]);
  return greatest;
}

// The worst relative error in dx + q = 0, where each of the k entries of d serves a `run` of
// entries. Infinity if one is not a number, or if x is not `start` (or 0) where d = 0.
template <class>
double worst_quotient(const double* d, Index k, Index run, const double* x, const double* q,
                      const double* start) {
  constexpr double smallest = std::numeric_limits<double>::min();
  Doubles wide = {};
  double worst = 0;
  const auto include = [](auto& most, double d, auto x, auto q) {
    const auto error = abs(d * x + q) / (abs(d * x) + abs(q) + (1 + d) * smallest);
    most = error == error ? max(most, error) : kInfinity<double>;
  };
  for (Index i = 0, j = 0; i < k; ++i) {
    const Index end = j + run;
    for (; d[i] == 0 && j < end; ++j)
      if (x[j] != (start ? start[j] : 0)) return kInfinity<double>;
    for (; j + kDoubles <= end; j += kDoubles) include(wide, d[i], load(x + j), load(q + j));
    for (; j < end; ++j) include(worst, d[i], x[j], q[j]);
  }
  for (int lane = 0; lane < kDoubles; ++lane) worst = max(worst, wide[lane]);
  return worst;
}

}  // namespace PYCLUST_LEVEL

PYCLUST_PASS(cholesky)
PYCLUST_PASS(steepest_slope)
PYCLUST_PASS(substitute)
PYCLUST_PASS(worst_quotient)

}  // namespace pyclust
