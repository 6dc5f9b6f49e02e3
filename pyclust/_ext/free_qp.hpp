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

}  // namespace PYCLUST_LEVEL

PYCLUST_PASS(cholesky)
PYCLUST_PASS(steepest_slope)
PYCLUST_PASS(substitute)

}  // namespace pyclust
