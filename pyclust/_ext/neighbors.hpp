// Nearest neighbours by brute force, with no matrix of distances.
#pragma once

#include "pairs.hpp"

namespace pyclust {
namespace PYCLUST_LEVEL {

// The exact search screens pairs by ‖x‖² − 2x·y + ‖y‖² in float32. Shrinking the norms by that
// form's rounding error makes it a lower bound, and whatever passes is measured in float64.
template <class T>
float shrunk_half_norm(const T* row, const T* center, Index d, double scale) {
  return squared_distance(row, center, d, scale) * (0.5 - (d + 16) * 0x1p-24);
}

template <class T>
void prepare_points(const T* points, Index m, Index d, const T* center, double scale, float* halves,
                    float* panels) {
  for (Index i = 0; i < round_up(m, kPanelWidth<float>); ++i)
    halves[i] = i < m ? shrunk_half_norm(points + i * d, center, d, scale) : kInfinity<float>;
  pack_targets(points, m, d, center, T(scale), panels);
}

// One query's best points so far, nearest first; of equally near points, the first offered.
struct Shortlist {
  double* squares;
  Index* indices;
  Index size;

  PYCLUST_INLINE double worst() const { return squares[size - 1]; }

  PYCLUST_INLINE void offer(double square, Index index) const {
    if (square >= worst()) return;
    Index at = size - 1;
    for (; at > 0 && squares[at - 1] > square; --at)
      squares[at] = squares[at - 1], indices[at] = indices[at - 1];
    squares[at] = square, indices[at] = index;
  }

  // A point can enter only if x·y − ½‖y‖² is above this. The last term covers underflow.
  PYCLUST_INLINE float bar(float half_norm) const {
    if (worst() == 0) return kInfinity<float>;
    return half_norm - worst() * (0.5 + 0x1p-22) - 0x1p-100;
  }
};

// Query i is point `own` + i, which it then skips, unless `own` is negative.
template <class T>
void find_neighbors(const T* queries, Index n, Index d, const T* points, Index m, const T* center,
                    double scale, const float* halves, const float* panels, Index own, Index k,
                    double* distances, Index* indices) {
  constexpr Index width = kPanelWidth<float>;
  constexpr int lanes = kLanes<float>;
  const Index height = round_up(n, kTileRows), sweep = targets_per_sweep<float>(d, m);
  Buffer<float> moved(height * d), own_halves(n), bars(height);
  move_rows(queries, n, d, center, T(scale), moved.data());
  for (Index i = 0; i < n; ++i) own_halves[i] = shrunk_half_norm(queries + i * d, center, d, scale);
  for (Index i = 0; i < height; ++i) bars[i] = i < n ? -kInfinity<float> : kInfinity<float>;
  for (Index i = 0; i < n * k; ++i) distances[i] = kInfinity<double>;

  for (Index start = 0; start < m; start += sweep)
    for (Index top = 0; top < n; top += kTileRows)
      for (Index first = start; first < min(m, start + sweep); first += width) {
        Tile<float, kTileRows, kTileVectors> tile;
        for (auto& line : tile.at)
          for (int v = 0; v < kTileVectors; ++v) line[v] = -load(halves + first + v * lanes);
        tile.fold(moved + top * d, d, 1, panels + first * d, width, d);
        uint64_t passed[kTileRows] = {}, lines = 0;
        PYCLUST_UNROLL
        for (int r = 0; r < kTileRows; ++r) {
          PYCLUST_UNROLL
          for (int v = 0; v < kTileVectors; ++v)
            passed[r] |= uint64_t(less_bits(splat(bars[top + r]), tile.at[r][v])) << v * lanes;
          lines |= uint64_t(passed[r] != 0) << r;
        }
        for_each_bit(lines, [&](int r) {
          const Index i = top + r;
          const Shortlist best{distances + i * k, indices + i * k, k};
          for_each_bit(passed[r], [&](int lane) {
            const Index j = first + lane;
            if (own < 0 || j != own + i)
              best.offer(squared_distance(queries + i * d, points + j * d, d, scale), j);
          });
          bars[i] = best.bar(own_halves[i]);
        });
      }
  for (Index i = 0; i < n * k; ++i) distances[i] = __builtin_sqrt(distances[i]) / scale;
}

// Merges `Count` vectors into `least`, which holds each lane's k least values in order.
template <int Count>
PYCLUST_INLINE void keep_least(const Vec<float>* values, Vec<float>* least, Index k) {
  Vec<float> moving[Count];
  for (int c = 0; c < Count; ++c) moving[c] = values[c];
  for (Index j = 0; j < k; ++j) {
    Vec<float> kept = least[j];
    PYCLUST_UNROLL
    for (int c = 0; c < Count; ++c) {
      const Vec<float> lower = min(kept, moving[c]);
      moving[c] = max(moving[c], kept), kept = lower;
    }
    least[j] = kept;
  }
}

// Each query's mean distance to its nearest points of ranks `skip` to k − 1, in float32 with one
// query per lane. `points` are already moved, and padded with infinities to a multiple of 8.
template <class T>
void mean_distances(const T* queries, Index n, Index d, const float* points, Index m,
                    const T* center, double scale, Index skip, Index k, double* means) {
  using V = Vec<float>;
  constexpr int lanes = kLanes<float>, kGroup = 8, kMerged = 4, kBatch = 64;
  Buffer<float> panel(d * lanes);
  Buffer<V> least(k);
  V waiting[kBatch + kMerged];
  for (Index first = 0; first < n; first += lanes) {
    pack_panel<T>(queries, n, d, first, lanes, panel.data(),
                  [&](Index j, Vec<T> values) { return (values - center[j]) * T(scale); });
    for (Index j = 0; j < k; ++j) least[j] = splat(kInfinity<float>);
    for (Index start = 0; start < m; start += kBatch) {
      // Points that no lane wants are overwritten, which takes no branch.
      const V bar = least[k - 1];
      V* end = waiting;
      for (Index i = start; i < min(m, start + kBatch); i += kGroup) {
        Tile<float, kGroup, 1> tile;
        tile.fold(points + i * d, d, 1, panel, lanes, d, AddSquaredDifference{});
        PYCLUST_UNROLL
        for (int r = 0; r < kGroup; ++r)
          *end = tile.at[r][0], end += less_bits(tile.at[r][0], bar) != 0;
      }
      for (int c = 0; c < kMerged - 1; ++c) end[c] = splat(kInfinity<float>);
      for (V* next = waiting; next < end; next += kMerged) keep_least<kMerged>(next, least, k);
    }
    V total = {};
    for (Index j = skip; j < k; ++j) total += sqrt(least[j]);
    for (Index i = first; i < min(n, first + lanes); ++i)
      means[i] = total[i - first] * (1 / scale / (k - skip));
  }
}

}  // namespace PYCLUST_LEVEL

PYCLUST_PASS(prepare_points)
PYCLUST_PASS(find_neighbors)
PYCLUST_PASS(mean_distances)

}  // namespace pyclust
