// Nearest neighbours by brute force, with no matrix of distances.
#pragma once

#include "mean_distances.hpp"
#include "neighbors_tree.hpp"
#include "pairs.hpp"
#include "shortlist.hpp"

namespace pyclust {
namespace PYCLUST_LEVEL {

// The exact search screens pairs by ‖x‖² − 2x·y + ‖y‖² in float32. Shrinking the norms by that
// form's rounding error makes it a lower bound, and whatever passes is measured in float64.
constexpr double screen_error(Index d) { return (d + 16) * 0x1p-23; }

template <class T>
float shrunk_half_norm(const T* row, const T* center, Index d, double scale) {
  return squared_distance(row, center, d, scale) * (1 - screen_error(d)) / 2;
}

template <class T>
void prepare_points(const T* points, Index m, Index d, const T* center, double scale, float* halves,
                    float* panels) {
  for (Index i = 0; i < round_up(m, kPanelWidth<float>); ++i)
    halves[i] = i < m ? shrunk_half_norm(points + i * d, center, d, scale) : kInfinity<float>;
  pack_targets(points, m, d, center, T(scale), panels);
}

// A point can enter a shortlist only if x·y − ½‖y‖² is above this. The last term covers underflow.
PYCLUST_INLINE float bar(const Shortlist& best, float half_norm) {
  if (best.worst() == 0) return kInfinity<float>;
  return half_norm - best.worst() * (0.5 + 0x1p-22) - 0x1p-100;
}

using Scores = Tile<float, kTileRows, kTileVectors>;

// x·y − ½‖y‖² for kTileRows queries and the panel of points from `first` on.
PYCLUST_INLINE Scores score(const float* queries, Index d, const float* halves, const float* panels,
                            Index first) {
  Scores tile;
  for (auto& line : tile.at)
    for (int v = 0; v < kTileVectors; ++v) line[v] = -load(halves + first + v * kLanes<float>);
  tile.fold(queries, d, 1, panels + first * d, kPanelWidth<float>, d);
  return tile;
}

// The greatest of `values` that at least `rank` of them reach.
inline float nth_greatest(const float* values, Index size, Index rank) {
  Vec<float> found = splat(-kInfinity<float>);
  for (Index i = 0; i < size; i += kLanes<float>) {
    const Vec<float> some = load(values + i);
    IntVec<float> reaching = {};
    for (Index j = 0; j < size; ++j) reaching = values[j] >= some ? reaching + 1 : reaching;
    found = reaching >= int(rank) ? max(found, some) : found;
  }
  float greatest = found[0];
  for (int lane = 1; lane < kLanes<float>; ++lane) greatest = max(greatest, found[lane]);
  return greatest;
}

// For each query, a squared distance within which at least `rank` points lie. Starting from it
// spares most of the work on points that would enter a shortlist only to leave it again.
inline void bound_distances(const float* queries, const float* own_halves, Index n, Index d,
                            const float* halves, const float* panels, Index m, Index rank,
                            double* bounds) {
  constexpr Index width = kPanelWidth<float>;
  // Points from all over the array are dealt into slots, each of which keeps its best score.
  const Index n_slots = round_up(2 * rank, width), n_tried = 4096 * rank / (d + 4) + n_slots;
  const Index stride = width * max<Index>(1, m / n_tried);
  const double error = 2 * screen_error(d);
  Buffer<float> slots(kTileRows * n_slots);
  for (Index top = 0; top < n; top += kTileRows) {
    for (Index s = 0; s < kTileRows * n_slots; ++s) slots[s] = -kInfinity<float>;
    for (Index first = 0, slot = 0; first < m; first += stride) {
      const Scores tile = score(queries + top * d, d, halves, panels, first);
      for (int r = 0; r < kTileRows; ++r)
        for (int v = 0; v < kTileVectors; ++v) {
          float* best = slots + r * n_slots + slot + v * kLanes<float>;
          store(best, max(load(best), tile.at[r][v]));
        }
      slot = slot + width < n_slots ? slot + width : 0;
    }
    for (Index i = top; i < min(n, top + kTileRows); ++i) {
      // The screen is low by at most error × (‖x‖² + ‖y‖²), and ‖y‖² ≤ 2‖x‖² + 2‖x − y‖².
      const double half = own_halves[i];
      const double low = 2 * (half - nth_greatest(slots + (i - top) * n_slots, n_slots, rank));
      bounds[i] =
          error > 0.1 ? kInfinity<double> : (low + 8 * error * half + 0x1p-100) / (1 - 3 * error);
    }
  }
}

// Query i is point `own` + i, which it then skips, unless `own` is negative.
template <class T>
void find_neighbors(const T* queries, Index n, Index d, const T* points, Index m, const T* center,
                    double scale, const float* halves, const float* panels, Index own, Index k,
                    double* distances, Index* indices) {
  constexpr Index width = kPanelWidth<float>;
  constexpr int lanes = kLanes<float>;
  const Index height = round_up(n, kTileRows), sweep = targets_per_sweep<float>(d, m);
  auto shortlist = [&](Index i) { return Shortlist{distances + i * k, indices + i * k, k}; };
  Buffer<float> moved(height * d), own_halves(n), bars(height);
  move_rows(queries, n, d, center, T(scale), moved.data());
  for (Index i = 0; i < n; ++i) own_halves[i] = shrunk_half_norm(queries + i * d, center, d, scale);
  Buffer<double> bounds(n);
  bound_distances(moved, own_halves, n, d, halves, panels, m, k + (own >= 0), bounds);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < k; ++j) distances[i * k + j] = bounds[i];
    bars[i] = bar(shortlist(i), own_halves[i]);
  }
  for (Index i = n; i < height; ++i) bars[i] = kInfinity<float>;

  for (Index start = 0; start < m; start += sweep)
    for (Index top = 0; top < n; top += kTileRows)
      for (Index first = start; first < min(m, start + sweep); first += width) {
        const Scores tile = score(moved + top * d, d, halves, panels, first);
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
          const Shortlist best = shortlist(i);
          for_each_bit(passed[r], [&](int lane) {
            const Index j = first + lane;
            if (own < 0 || j != own + i)
              best.offer(squared_distance(queries + i * d, points + j * d, d, scale), j);
          });
          bars[i] = bar(best, own_halves[i]);
        });
      }
  for (Index i = 0; i < n * k; ++i) distances[i] = __builtin_sqrt(distances[i]) / scale;
}

}  // namespace PYCLUST_LEVEL

PYCLUST_PASS(prepare_points)
PYCLUST_PASS(find_neighbors)
PYCLUST_PASS(plant_tree)
PYCLUST_PASS(search_tree)
PYCLUST_PASS(mean_distances)

}  // namespace pyclust
