// The passes of the k-means family. Distances are squared and scaled unless said otherwise.
//
// A table of totals has a row for each centre: the weighted sum of its rows less an origin, and
// then their weight.
#pragma once

#include "kmeans_pruning.hpp"
#include "kmeans_seeding.hpp"

namespace pyclust {
namespace PYCLUST_LEVEL {

// Brings `labels` up to date, and returns how many changed, or -1 if a row is not finite. A row
// that changes moves between `totals`, if given; one labelled -1 only arrives.
//
// `bounds`, if given, has `width` entries a row: one for Hamerly's margin, Drake's 14, or at least
// k, in whole vectors, for Elkan's. With the centres' `shifts` since the last call, they let most
// rows be skipped.
template <class T>
Index assign(const T* data, Layout layout, const double* centers, Index k, int32_t* labels,
             float* bounds, Index width, const float* shifts, const double* origin,
             double* totals) {
  const Rows<T> rows(data, layout);
  Index n_moved = 0;
  bool is_finite = true;
  const auto relabel = [&](const int32_t* picks, Index count, const Found& found) {
    int32_t before[kBatch] = {};
    for (Index slot = 0; slot < count; ++slot) before[slot] = labels[picks[slot]];
    uint64_t same = 0, lost = 0;
    for (int slot = 0; slot < kBatch; slot += kSingles) {
      const Ints after = load(found.labels + slot);
      same |= lane_bits(load(before + slot) == after) << slot, lost |= lane_bits(after < 0) << slot;
    }
    is_finite &= !(lost & first_bits(count));
    for_each_bit(~(same | lost) & first_bits(count), [&](int slot) {
      const int32_t i = picks[slot];
      labels[i] = found.labels[slot], ++n_moved;
      if (totals) rows.count(i, found.labels[slot], 1, origin, totals);
      if (totals && before[slot] >= 0) rows.count(i, before[slot], -1, origin, totals);
    });
  };
  const auto run = [&](Filter& filter, auto&& pruning) {
    const auto pick = [&](Index first, Index end, int32_t* next) {
      return shifts ? pruning.pick(first, end, next) : pick_all(first, end, next);
    };
    Nearest<T>(rows, centers, k, filter).search(rows.n, pick, [&](const auto&... batch) {
      pruning.record(batch...), relabel(batch...);
    });
  };
  if (width == Drake<T>::kWidth) {
    DenseFilter<T> filter(rows, k);
    run(filter, Drake<T>(filter, bounds, shifts, k, labels, rows.n));
  } else if (width > 1) {
    DenseFilter<T> filter(rows, k);
    run(filter, Elkan<T>(filter, bounds, width, shifts, k, labels, rows.n));
  } else {
    with_filter(rows, k, [&](Filter& filter) { run(filter, Hamerly(bounds, shifts, k, labels)); });
  }
  return is_finite ? n_moved : -1;
}

// Fills in how far each centre has moved at most, not squared. Returns the sum of the squares.
template <class T>
double measure_shifts(const T* before, const T* after, Index k, Index d, double scale,
                      float* shifts) {
  double total = 0;
  for (Index j = 0; j < k; ++j, before += d, after += d) {
    const double shift =
        sum_over(d, [&](auto get) { return square((get(after) - get(before)) * scale); });
    total += shift;
    shifts[j] = __builtin_sqrt(shift) * kUp + 1e-37;
  }
  return total;
}

// Adds `change` to `totals`, and keeps the `peaks` of each cluster's sum and weight. Returns
// whether either has fallen so far below its peak that the rows which left took its digits along.
template <class T>
bool merge_totals(const T* change, Index k, Index d, double* __restrict totals, double* peaks) {
  bool has_cancelled = false;
  for (Index j = 0; j < k; ++j, change += d + 1, totals += d + 1) {
    for (Index t = 0; t <= d; ++t) totals[t] += change[t];
    for (const double size : {sum_over(d, [&](auto get) { return abs(get(totals)); }), totals[d]}) {
      has_cancelled |= size < 0x1p-20 * *peaks;
      *peaks = max(*peaks, size), ++peaks;
    }
  }
  return has_cancelled;
}

// Lloyd's iterations on rows so few that calls from Python would take most of the time. Returns
// how many it took, or max_iter + 1 if it ran out.
template <class T>
Index settle(const T* data, Layout layout, double* centers, Index k, const double* origin,
             Index max_iter, double tolerance) {
  const Index n = layout.n, d = layout.d;
  Buffer<int32_t> labels(n);
  Buffer<float> margins(n), shifts(k);
  Buffer<double> totals(k * (d + 1)), before(k * d);
  std::memset(labels, -1, n * sizeof(int32_t));
  for (Index step = 0; step < max_iter; ++step) {
    const float* known = step ? shifts.data() : nullptr;
    if (assign(data, layout, centers, k, labels, margins, 1, known, origin, totals) <= 0)
      return step;
    std::memcpy(before, centers, k * d * sizeof(double));
    for (Index j = 0; j < k; ++j) {
      const double* total = totals + j * (d + 1);
      // Centres of unit rows have unit length too.
      const double size = layout.factors ? __builtin_sqrt(squared_norm(total, d, 1)) : total[d];
      if (min(size, total[d]) < 1e-12) continue;  // Only rounding is left in an emptied cluster.
      for (Index t = 0; t < d; ++t) centers[j * d + t] = origin[t] + total[t] / size;
    }
    if (measure_shifts<double>(before, centers, k, d, layout.scale, shifts) <= tolerance)
      return step + 1;
  }
  return max_iter + 1;
}

// Searches n rows, those that the ascending `subset` names or else the first, for their `labels`
// and `distances`. Adds to `uses` what the loss of each centre would cost, and the rows to
// `totals`, if given. Returns whether all were finite.
template <class T>
bool survey(const T* data, Layout layout, const int32_t* subset, Index n, const double* centers,
            Index k, int32_t* labels, double* distances, double* uses, const double* origin,
            double* totals) {
  const Rows<T> rows(data, layout);
  bool is_finite = true;
  const auto pick = [=](auto... part) { return pick_all(part..., subset); };
  with_filter(rows, k, [&](Filter& filter) {
    Nearest<T> nearest(rows, centers, k, filter);
    nearest.search(n, pick, [&](const int32_t* picks, Index count, const Found& found) {
      for (Index slot = 0; slot < count; ++slot) {
        const Index i = picks[slot], label = *labels++ = max(found.labels[slot], 0);
        const double distance = *distances++ = nearest.distance(i, label);
        is_finite &= found.labels[slot] >= 0;
        if (uses) uses[label] += rows.weight(i) * (found.second[slot] - distance);
        if (totals) rows.count(i, label, 1, origin, totals);
      }
    });
  });
  return is_finite;
}

// Each row's distance to the centre that its label names, or without labels to all k.
template <class T>
void measure(const T* data, Layout layout, const double* centers, Index k, const int32_t* labels,
             double* distances) {
  const Rows<T> rows(data, layout);
  Exact<T> exact(rows, centers, k);
  for (Index i = 0; i < rows.n; ++i)
    if (labels)
      distances[i] = exact(i, labels[i]);
    else
      for (Index j = 0; j < k; ++j) distances[i * k + j] = exact(i, j);
}

// Adds each dense row's weighted, squared differences from its centre to that centre's `squares`.
template <class T>
void scatter(const T* data, Layout layout, const double* centers, const int32_t* labels,
             double* __restrict squares) {
  const Rows<T> rows(data, layout);
  const Index d = rows.d;
  for (Index i = 0; i < rows.n; ++i) {
    const Index at = labels[i] * d;
    const double weight = rows.weight(i);
    for (Index t = 0; t < d; ++t)
      squares[at + t] += weight * square((data[i * d + t] - centers[at + t]) * rows.scale);
  }
}

// Adds the rows less the origin to `total`, and returns the sum of their distances from it.
template <class T>
double moments(const T* data, Layout layout, const double* origin, double* total) {
  const Rows<T> rows(data, layout);
  double squares = 0;
  for (Index i = 0; i < rows.n; ++i)
    rows.add(i, 1, origin, total), squares += rows.distance(i, origin, 0);
  return squares;
}

template <class V>
PYCLUST_INLINE double least_lane(V values) {
  constexpr int lanes = sizeof values / sizeof values[0];
  if constexpr (lanes == 2) {
    return min(values[0], values[1]);
  } else {
    Vec<double, lanes / 2> halves[2];
    std::memcpy(halves, &values, sizeof values);
    return least_lane(min(halves[0], halves[1]));
  }
}

// MacQueen's step for each row in turn: it joins the nearest centre, which moves to its new mean.
template <class T>
bool follow(const T* data, Layout layout, double* centers, Index k, double* weights,
            int32_t* labels) {
  const Rows<T> rows(data, layout);
  constexpr int lanes = kLanes<double>;
  const Index d = rows.d, width = round_up(k, lanes);
  Buffer<double> panel(d * width), row(d);  // the centres, one per lane
  pack_panel<double>(centers, k, d, 0, width, panel.data(), [](Index, Vec<double> c) { return c; });
  for (Index j = k; j < width; ++j) panel[j] = kInfinity<double>;
  for (Index i = 0; i < rows.n; ++i) {
    rows.copy(i, row);
    double best = kInfinity<double>;
    Index label = -1;
    for_each_group<4>(width / lanes, [&](Index first, auto count) {
      Tile<double, 1, count> tile;
      tile.fold(row, 0, 1, panel + first * lanes, width, d,
                [&](auto total, auto x, auto c) { return total + square((x - c) * rows.scale); });
      Vec<double> lowest = tile.at[0][0];
      for (int v = 1; v < count; ++v) lowest = min(lowest, tile.at[0][v]);
      const double nearest = least_lane(lowest);
      uint32_t farther = 0;
      for (int v = 0; v < count; ++v)
        farther |= less_bits(splat(nearest), tile.at[0][v]) << v * lanes;
      if (nearest < best) best = nearest, label = first * lanes + __builtin_ctz(~farther);
    });
    if (label < 0) return false;
    labels[i] = label;
    if (rows.weight(i) == 0) continue;
    const double share = rows.weight(i) / (weights[label] += rows.weight(i));
    double* center = centers + label * d;
    for (Index t = 0; t < d; ++t)
      panel[t * width + label] = center[t] += share * (row[t] - center[t]);
  }
  return true;
}

// What brings each row to unit length, or 0 for a row of zeros.
template <class T>
void invert_lengths(const T* data, Layout rows, double* factors) {
  for (Index i = 0; i < rows.n; ++i) {
    const T* x = data + (rows.starts ? rows.starts[i] : i * rows.d);
    const Index size = rows.starts ? rows.starts[i + 1] - rows.starts[i] : rows.d;
    const auto [scale, rest] = ToUnitLength(x, size);
    factors[i] = scale * rest > 1e300 ? 0 : scale * rest;
  }
}

}  // namespace PYCLUST_LEVEL

PYCLUST_PASS(invert_lengths)
PYCLUST_PASS(scatter)
PYCLUST_PASS(moments)
PYCLUST_PASS(follow)
PYCLUST_PASS(assign)
PYCLUST_PASS(measure_shifts)
PYCLUST_PASS(merge_totals)
PYCLUST_PASS(settle)
PYCLUST_PASS(survey)
PYCLUST_PASS(measure)
PYCLUST_PASS(add_centers)

}  // namespace pyclust
