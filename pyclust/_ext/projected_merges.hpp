// HARP's search for each cluster's best merge.
#pragma once

#include "simd.hpp"

namespace pyclust::PYCLUST_LEVEL {

// `clusters` holds 16 clusters at a time as d × 2 × 16: means and half variances, in units of each
// feature's overall deviation. An infinite variance marks a cluster that is gone. A merge scores
// the sum of the relevances that reach `least_relevance`, if `least_features` of them do. A query
// without any merge gets the partner −1.
template <class T>
void best_partners(const T* clusters, Index n_groups, Index d, const Index* queries, Index n,
                   double least_features, double least_relevance, double* scores, Index* partners) {
  constexpr int lanes = kLanes<double>, group = 16;
  for (Index q = 0; q < n; ++q) {
    const T* own = clusters + queries[q] / group * d * 2 * group + queries[q] % group;
    double best = -kInfinity<double>;
    partners[q] = -1;
    for (Index first = 0; first < n_groups * group; first += 2 * lanes) {
      const T* others = clusters + first / group * d * 2 * group + first % group;
      Vec<double> sums[2] = {}, counts[2] = {};
      for (Index feature = 0, j = 0; feature < d; ++feature, j += 2 * group) {
        // Under strict demands, most merges soon miss too many features.
        const double needed = least_features - (d - feature);
        if (feature % 8 == 7 && !less_bits(splat(needed - 0.5), max(counts[0], counts[1]))) break;
        for (int v = 0; v < 2; ++v) {
          const T* at = others + j + v * lanes;
          const Vec<double> gap = load_as<double>(at) - double(own[j]);
          const Vec<double> relevance =
              1 - (load_as<double>(at + group) + double(own[j + group])) - gap * gap;
          sums[v] = relevance >= least_relevance ? sums[v] + relevance : sums[v];
          counts[v] = relevance >= least_relevance ? counts[v] + 1 : counts[v];
        }
      }
      for (int v = 0; v < 2; ++v) {
        const Vec<double> allowed = counts[v] >= least_features ? sums[v] : splat(best);
        for_each_bit(less_bits(splat(best), allowed), [&](int lane) {
          const Index other = first + v * lanes + lane;
          if (other != queries[q] && allowed[lane] > best)
            best = allowed[lane], partners[q] = other;
        });
      }
    }
    scores[q] = best;
  }
}

}  // namespace pyclust::PYCLUST_LEVEL
