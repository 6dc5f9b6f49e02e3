// The two passes of fuzzy and kernel clustering: one that fits, and one that reports on each row.
#pragma once

#include "fuzzy_panel.hpp"

namespace pyclust {

// A row pulls on a centre with weight × uᵐ × exp(−βQ), and in a view with that times the slope.
struct FuzzySums {
  double* moments;  // k × width: minus the sum of pull × row, which is the centre update's q
  double* totals;   // k × views if any term has a rate, and otherwise k: the sum of the pulls
  double* costs;    // views, or null: the sum of pull × the view's part of Q
  double* pulls;    // k × n, or null
  double objective, change;
};

namespace PYCLUST_LEVEL {

PYCLUST_INLINE double sum_line(const Line& line) {
  return sum_lanes((line[0] + line[1]) + (line[2] + line[3]));
}

// Adds pulls (k lines) times the panel's rows, from column `start` on, to k × `stride` sums.
__attribute__((noinline)) inline void add_moments(FuzzyPanel& panel, Line* pulls, Index start,
                                                  Index n_vectors, Doubles* sums, Index stride) {
  constexpr Index kCacheLine = 8, kAhead = 4 * kCacheLine;
  const Index k = panel.job.k, step = panel.row_step;
  for_each_group<kTileVectors>(n_vectors, [&](Index j, auto vectors) {
    const double* rows = panel.rows + start + j * kDoubles;
    // With given distances these long rows are read for the first time, and a second panel of
    // them would not fit the cache. So fetching runs ahead along each row instead.
    if (panel.job.given) {
      const bool wraps = j * kDoubles + kAhead >= n_vectors * kDoubles;
      const double* ahead = rows + kAhead + wraps * (kLineRows * step - n_vectors * kDoubles);
      for (Index i = 0; i < kLineRows; ++i)
        for (int at = 0; at < vectors * kDoubles; at += kCacheLine)
          __builtin_prefetch(ahead + i * step + at);
    }
    for_each_group<kTileRows>(k, [&](Index c, auto size) {
      panel.ahead.fetch(size * vectors * kLineRows);
      Tile<double, size, vectors> tile;
      tile.fold(numbers(pulls[c]), kLineRows, 1, rows, step, panel.count);
      PYCLUST_UNROLL
      for (int r = 0; r < size.value; ++r) {
        PYCLUST_UNROLL
        for (int v = 0; v < vectors.value; ++v) sums[(c + r) * stride + j + v] += tile.at[r][v];
      }
    });
  });
}

// The same where each row pulls on its own centre only.
inline void add_own_moments(FuzzyPanel& panel, Line* pulls, Index start, Index n_vectors,
                            Doubles* sums, Index stride) {
  for (Index i = 0; i < panel.count; ++i) {
    const Index own = numbers(panel.labels)[i];
    const double pull = numbers(pulls[own])[i], *row = panel.rows + i * panel.row_step + start;
    for (Index j = 0; j < n_vectors; ++j) sums[own * stride + j] += pull * load(row + j * kDoubles);
  }
}

// Replaces n_lines × count numbers in `last`, and raises `change` to the greatest difference.
PYCLUST_INLINE void compare_and_keep(Line* now, Index n_lines, Index count, double* last,
                                     Line& change) {
  for (Index c = 0; c < n_lines; ++c, last += count) {
    if (count < kLineRows) {
      for (Index i = 0; i < count; ++i) {
        change[0] = max(change[0], splat(abs(numbers(now[c])[i] - last[i])));
        last[i] = numbers(now[c])[i];
      }
      continue;
    }
    PYCLUST_EACH(v) {
      __builtin_prefetch(last + 2 * n_lines * kLineRows + v * kDoubles, 1, 2);
      change[v] = max(change[v], abs(now[c][v] - load(last + v * kDoubles)));
      store(last + v * kDoubles, now[c][v]);
    }
  }
}

// `last` holds the previous sweep's memberships, in this pass's own order, or its labels if hard.
template <class T>
void fuzzy_sweep(const T* rows, const FuzzyJob* job, double* last, FuzzySums* out) {
  FuzzyPanel panel(*job, job->m == 1 ? 1 : 2);
  // Without slopes a row pulls alike in all views, and they are summed as one.
  const Index k = job->k, n_sets = panel.has_slopes ? job->n_views : 1;
  auto start_of = [&](Index set) { return set == n_sets ? job->width : job->view_starts[set]; };
  const Index stride = job->width / kDoubles + n_sets;
  auto offset_of = [&](Index set) { return start_of(set) / kDoubles + set; };
  Buffer<Doubles> sums(k * (stride + n_sets) + job->n_views);
  Doubles *const totals = sums + k * stride, *const costs = totals + k * n_sets;
  Line objective = {}, change = {};

  for (Index first = 0; first < job->n; first += kLineRows) {
    panel.visit(rows, first);
    PYCLUST_EACH(v) objective[v] += panel.objective[v] * panel.weights[v];
    if (job->m == 1)
      compare_and_keep(&panel.labels, 1, panel.count, last + first, change);
    else
      compare_and_keep(panel.memberships, k, panel.count, last + first * k, change);
    for (Index view = 0; out->costs && view < job->n_views; ++view)
      for (Index c = 0; c < k; ++c)
        PYCLUST_EACH(v) costs[view] += panel.pulls[c][v] * panel.parts[view * k + c][v];
    for (Index c = 0; out->pulls && c < k; ++c)
      std::memcpy(out->pulls + c * job->n + first, panel.pulls[c], panel.count * sizeof(double));
    for (Index set = 0; set < n_sets; ++set) {
      Line* pulls = panel.has_slopes ? panel.slopes + set * k : panel.pulls;
      for (Index c = 0; c < k; ++c) {
        if (panel.has_slopes) PYCLUST_EACH(v) pulls[c][v] *= panel.pulls[c][v];
        totals[c * n_sets + set] += (pulls[c][0] + pulls[c][1]) + (pulls[c][2] + pulls[c][3]);
      }
      const Index n_vectors = (start_of(set + 1) - start_of(set) + kDoubles - 1) / kDoubles;
      const auto add = job->m == 1 ? add_own_moments : add_moments;
      add(panel, pulls, start_of(set), n_vectors, sums + offset_of(set), stride);
    }
  }

  for (Index c = 0; c < k; ++c)
    for (Index set = 0; set < n_sets; ++set) {
      const auto* from = reinterpret_cast<const double*>(sums + c * stride + offset_of(set));
      for (Index j = start_of(set), end = start_of(set + 1); j < end; ++j)
        out->moments[c * job->width + j] = -*from++;
      out->totals[c * n_sets + set] = sum_lanes(totals[c * n_sets + set]);
    }
  for (Index view = 0; out->costs && view < job->n_views; ++view)
    out->costs[view] = sum_lanes(costs[view]);
  out->objective = sum_line(objective), out->change = 0;
  const Doubles most = max(max(change[0], change[1]), max(change[2], change[3]));
  for (int lane = 0; lane < kDoubles; ++lane) out->change = max(out->change, most[lane]);
}

// Fills those of `labels` (n), `memberships` and `distances` (n × k, the Q) that are not null.
// `totals` gets the objective, and the weighted sum of each row's least Q.
template <class T>
void fuzzy_describe(const T* rows, const FuzzyJob* job, int32_t* labels, double* memberships,
                    double* distances, double* totals) {
  FuzzyPanel panel(*job, 1);
  const Index k = job->k;
  Line objective = {}, nearest = {};
  for (Index first = 0; first < job->n; first += kLineRows) {
    panel.visit(rows, first);
    auto write = [&](Line* lines, double* out) {
      for (Index i = 0; out && i < panel.count; ++i)
        for (Index c = 0; c < k; ++c) out[(first + i) * k + c] = numbers(lines[c])[i];
    };
    write(panel.memberships, memberships), write(panel.distances, distances);
    if (labels) {
      panel.label();
      PYCLUST_EACH(v)
      store_first(labels + first + v * kDoubles, panel.labels[v], panel.count - v * kDoubles);
    }
    PYCLUST_EACH(v) {
      objective[v] += panel.objective[v] * panel.weights[v];
      nearest[v] += panel.nearest[v] * panel.weights[v];
    }
  }
  totals[0] = sum_line(objective), totals[1] = sum_line(nearest);
}

}  // namespace PYCLUST_LEVEL

PYCLUST_PASS(fuzzy_sweep)
PYCLUST_PASS(fuzzy_describe)

}  // namespace pyclust
