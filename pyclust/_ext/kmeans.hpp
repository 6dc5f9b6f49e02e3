// The passes of the k-means family. Distances are squared and scaled unless said otherwise.
//
// A table of totals has a row for each centre: the weighted sum of its rows less an origin, and
// then their weight.
#pragma once

#include "kmeans_nearest.hpp"
#include "kmeans_seeding.hpp"

namespace pyclust {
namespace PYCLUST_LEVEL {

// Brings `labels` up to date, and returns how many changed, or -1 if a row is not finite. A row
// that changes moves between `totals`, if given; one labelled -1 only arrives.
//
// A row's margin is at most how much farther its second centre is than its first, not squared.
// Given `losses`, the most that each cluster's margins can have lost, rows with some left are
// skipped: Hamerly's two bounds, kept as their difference.
template <class T>
Index assign(const T* data, Layout layout, const double* centers, Index k, int32_t* labels,
             float* margins, const float* losses, const double* origin, double* totals) {
  const Rows<T> rows(data, layout);
  const Index d = rows.d;
  constexpr float kDown = 1 - 0x1p-21f;  // outweighs rounding
  Index n_moved = 0;
  bool is_finite = true;
  const auto transfer = [&](Index i, Index label, double weight) {
    rows.add(i, weight, origin, totals + label * (d + 1));
    totals[label * (d + 1) + d] += weight;
  };
  const auto wanted = [=](Index i) {
    return !losses || !((margins[i] = margins[i] * kDown - losses[labels[i]]) > 0);
  };
  search_rows(rows, centers, k, wanted, [&](const int32_t* picks, Index count, const Found& found) {
    if (margins) {
      float fresh[kBatch];
      for (int slot = 0; slot < kBatch; slot += kFloats)
        store(fresh + slot,
              sqrt(load(found.second + slot)) * kDown - sqrt(load(found.nearest + slot)));
      for (Index slot = 0; slot < count; ++slot) margins[picks[slot]] = fresh[slot];
    }
    for (Index slot = 0; slot < count; ++slot) {
      const int32_t i = picks[slot], before = labels[i], after = found.labels[slot];
      if (after < 0) is_finite = false;
      if (after == before || after < 0) continue;
      labels[i] = after, ++n_moved;
      if (!totals) continue;
      transfer(i, after, rows.weight(i));
      if (before >= 0) transfer(i, before, -rows.weight(i));
    }
  });
  return is_finite ? n_moved : -1;
}

// Fills `losses` for a move of the centres, and returns the sum of their squared shifts.
template <class T>
double measure_shifts(const T* before, const T* after, Index k, Index d, double scale,
                      float* losses) {
  double total = 0;
  float largest = 0, runner_up = 0;
  for (Index j = 0; j < k; ++j, before += d, after += d) {
    const double shift =
        sum_over(d, [&](auto get) { return square((get(after) - get(before)) * scale); });
    total += shift;
    losses[j] = __builtin_sqrt(shift) * (1 + 0x1p-21) + 1e-37;
    runner_up = max(runner_up, min(largest, losses[j]));
    largest = max(largest, losses[j]);
  }
  for (Index j = 0; j < k; ++j) losses[j] += losses[j] == largest ? runner_up : largest;
  return total;
}

// Lloyd's iterations on rows so few that calls from Python would take most of the time.
template <class T>
void settle(const T* data, Layout layout, double* centers, Index k, const double* origin,
            Index max_iter, double tolerance) {
  const Index n = layout.n, d = layout.d;
  Buffer<int32_t> labels(n);
  Buffer<float> margins(n), losses(k);
  Buffer<double> totals(k * (d + 1)), before(k * d);
  std::memset(labels, -1, n * sizeof(int32_t));
  for (Index step = 0; step < max_iter; ++step) {
    const float* known = step ? losses.data() : nullptr;
    if (assign(data, layout, centers, k, labels, margins, known, origin, totals) <= 0) return;
    std::memcpy(before, centers, k * d * sizeof(double));
    for (Index j = 0; j < k; ++j) {
      const double* total = totals + j * (d + 1);
      // Centres of unit rows have unit length too.
      const double size = layout.factors ? __builtin_sqrt(squared_norm(total, d, 1)) : total[d];
      if (min(size, total[d]) < 1e-12) continue;  // Only rounding is left in an emptied cluster.
      for (Index t = 0; t < d; ++t) centers[j * d + t] = origin[t] + total[t] / size;
    }
    if (measure_shifts<double>(before, centers, k, d, layout.scale, losses) <= tolerance) return;
  }
}

// Each row's distance to its nearest centre, and what the loss of each centre would cost.
template <class T>
void survey(const T* data, Layout layout, const double* centers, Index k, double* distances,
            double* uses) {
  const Rows<T> rows(data, layout);
  const Exact<T> exact(rows, centers, k);
  const auto all = [](Index) { return true; };
  search_rows(rows, centers, k, all, [&](const int32_t* picks, Index count, const Found& found) {
    for (Index slot = 0; slot < count; ++slot) {
      const Index i = picks[slot], label = max(found.labels[slot], 0);
      distances[i] = exact(i, label);
      uses[label] += rows.weight(i) * (found.second[slot] - distances[i]);
    }
  });
}

// Each row's distance to the centre that its label names, or without labels to all k.
template <class T>
void measure(const T* data, Layout layout, const double* centers, Index k, const int32_t* labels,
             double* distances) {
  const Rows<T> rows(data, layout);
  const Exact<T> exact(rows, centers, k);
  for (Index i = 0; i < rows.n; ++i)
    if (labels)
      distances[i] = exact(i, labels[i]);
    else
      for (Index j = 0; j < k; ++j) distances[i * k + j] = exact(i, j);
}

// What brings each row to unit length, or 0 for a row of zeros.
template <class T>
void invert_lengths(const T* data, Layout rows, double* factors) {
  for (Index i = 0; i < rows.n; ++i) {
    const T* x = data + (rows.starts ? rows.starts[i] : i * rows.d);
    const Index size = rows.starts ? rows.starts[i + 1] - rows.starts[i] : rows.d;
    double scale = 1, norm = squared_norm(x, size, scale);
    if (norm < 1e-200 || norm > 1e200)
      scale = norm < 1 ? 0x1p500 : 0x1p-600, norm = squared_norm(x, size, scale);
    factors[i] = norm < 1e-300 ? 0 : scale / __builtin_sqrt(norm);
  }
}

}  // namespace PYCLUST_LEVEL

PYCLUST_PASS(invert_lengths)
PYCLUST_PASS(assign)
PYCLUST_PASS(measure_shifts)
PYCLUST_PASS(settle)
PYCLUST_PASS(survey)
PYCLUST_PASS(measure)
PYCLUST_PASS(add_centers)

// A pass as a function (level, layout, arguments...), for rows of either type.
#define PYCLUST_ON_ROWS(name)                                                               \
  [](int level, const pyclust::Layout& rows, auto... rest) {                                \
    return rows.is_double ? pyclust::name(level, (const double*)rows.values, rows, rest...) \
                          : pyclust::name(level, (const float*)rows.values, rows, rest...); \
  }

}  // namespace pyclust
