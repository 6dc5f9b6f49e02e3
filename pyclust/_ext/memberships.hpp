// The one pass that checks a table of memberships and scores it.
#pragma once

#include "elementary.hpp"
#include "tile.hpp"

namespace pyclust {
namespace PYCLUST_LEVEL {

// The sum of u², or of −u ln u. NaN if some u is negative, or a row's sum is not within
// `tolerance` of 1.
template <class T>
double score_memberships(const T* u, Index n, Index k, bool is_entropy, double tolerance) {
  constexpr int lanes = kLanes<double>;
  using V = Vec<double>;
  V positions, score = {};
  IntVec<double> is_bad = {};
  for (int lane = 0; lane < lanes; ++lane) positions[lane] = lane;
  // One vector from `at` on, with zeros past the end of the table.
  const auto get = [&](Index at) {
    if (at + lanes <= n * k) return load_as<double>(u + at);
    T last[lanes] = {};
    for (Index i = at; i < n * k; ++i) last[i - at] = u[i];
    return load_as<double>(last);
  };
  const Index n_whole = (k - 1) / lanes * lanes;
  const auto is_in_row = positions < double(k - n_whole);

  for (Index first = 0; first < n; first += lanes) {
    V sums[lanes];
    PYCLUST_UNROLL
    for (int r = 0; r < lanes; ++r) {
      const Index start = min(first + r, n - 1) * k;
      sums[r] = is_in_row ? get(start + n_whole) : V{};
      for (Index j = 0; j < n_whole; j += lanes) sums[r] += load_as<double>(u + start + j);
    }
    transpose(sums);
    for (int r = 1; r < lanes; ++r) sums[0] += sums[r];
    is_bad |= ~(abs(sums[0] - 1) <= tolerance);

    V part = {};
    for (Index j = 0; j < k; ++j) {  // These rows fill k vectors.
      const V x = get(first * k + j * lanes);
      is_bad |= x < 0;
      part += x * (is_entropy ? log2(abs(x)) : x);
    }
    score += part;
  }
  return sum_lanes(is_bad) ? __builtin_nan("") : sum_lanes(score) * (is_entropy ? -kLn2 : 1);
}

}  // namespace PYCLUST_LEVEL

PYCLUST_PASS(score_memberships)

}  // namespace pyclust
