// What the passes over all pairs of two sets of rows share. One set, the targets, is packed once
// into panels; the other streams past them a few rows at a time.
#pragma once

#include "tile.hpp"

namespace pyclust::PYCLUST_LEVEL {

template <class T>
constexpr Index kPanelWidth = kTileVectors * kLanes<T>;

struct AddSquaredDifference {
  template <class V>
  PYCLUST_INLINE V operator()(V total, V a, V b) const {
    return total + (a - b) * (a - b);
  }
};

// ‖(a − b) × scale‖², worked out in Sum from the differences themselves.
template <class Sum, class T>
PYCLUST_INLINE Sum squared_distance(const T* a, const T* b, Index d, Sum scale) {
  constexpr int lanes = kLanes<Sum>;
  Sum total = 0;
  Index j = 0;
  if (d >= lanes) {
    Vec<Sum> even = {}, odd = {};
    auto add = [&](Vec<Sum>& totals) {
      const Vec<Sum> gap = (load_as<Sum>(a + j) - load_as<Sum>(b + j)) * scale;
      totals += gap * gap, j += lanes;
    };
    while (j + 2 * lanes <= d) add(even), add(odd);
    if (j + lanes <= d) add(even);
    total = sum_lanes(even + odd);
  }
  for (Index left = min<Index>(d - j, lanes - 1); left > 0; --left, ++j) {
    const Sum gap = (Sum(a[j]) - Sum(b[j])) * scale;
    total += gap * gap;
  }
  return total;
}

// Writes (row − center) × scale for each row.
template <class T, class Out>
PYCLUST_INLINE void move_rows(const T* rows, Index n, Index d, const T* center, T scale, Out* out) {
  for (Index i = 0; i < n; ++i)
    for (Index j = 0; j < d; ++j) out[i * d + j] = Out((rows[i * d + j] - center[j]) * scale);
}

// The same as panels: the one that holds target `first` starts at panels[first * d].
template <class T, class Out>
void pack_targets(const T* targets, Index m, Index d, const T* center, T scale, Out* panels) {
  constexpr Index width = kPanelWidth<Out>;
  for (Index first = 0; first < m; first += width)
    pack_panel<T>(targets, m, d, first, width, panels + first * d,
                  [&](Index j, Vec<T> values) { return (values - center[j]) * scale; });
}

// How many targets to finish with before going on: their panels stay in the second-level cache.
template <class T>
Index targets_per_sweep(Index d, Index most) {
  constexpr Index kBytes = 192 * 1024;
  return min(most, round_up(kBytes / (d * sizeof(T)) + 1, kPanelWidth<T>));
}

}  // namespace pyclust::PYCLUST_LEVEL
