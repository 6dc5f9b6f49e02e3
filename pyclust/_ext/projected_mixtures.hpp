// The expectation step for one-dimensional mixtures whose components have the log-density
// a + b·u + c·v. For Gaussians (u, v) is (y, y²), and for gammas (y, log y).
#pragma once

#include "elementary.hpp"

namespace pyclust::PYCLUST_LEVEL {

template <int Q, class T>
double sum_components(const T* us, const T* vs, Index m, const double* terms, double* sums) {
  using V = Vec<double>;
  constexpr int lanes = kLanes<double>;
  V totals[Q][3] = {}, log_likelihood = {}, product = splat(1.0);
  auto add = [&](V u, V v, V live) __attribute__((always_inline)) {
    V shares[Q], top = splat(-kInfinity<double>), total = {};
    for (int c = 0; c < Q; ++c) {
      shares[c] = terms[3 * c] + terms[3 * c + 1] * u + terms[3 * c + 2] * v;
      top = max(top, shares[c]);
    }
    // The floor keeps clear of subnormal numbers, which are slow.
    auto relative = [&](V x) { return exp2(max((x - top) * kLog2E, splat(-200.0))); };
    if constexpr (Q == 2) {
      const V lesser = relative(min(shares[0], shares[1]));
      for (V& share : shares) share = share == top ? splat(1.0) : lesser;
    } else {
      for (V& share : shares) share = relative(share);
    }
    for (V share : shares) total += share;
    log_likelihood += top * live, product *= 1 + (total - 1) * live;
    const V scale = live / total;
    for (int c = 0; c < Q; ++c) {
      const V share = shares[c] * scale;
      totals[c][0] += share, totals[c][1] += share * u, totals[c][2] += share * v;
    }
  };
  Index i = 0;
  while (i + lanes <= m) {
    // Totals lie between 1 and Q, so one logarithm serves hundreds of them.
    for (const Index end = min(m, i + 512 * lanes); i + lanes <= end; i += lanes)
      add(load_as<double>(us + i), load_as<double>(vs + i), splat(1.0));
    log_likelihood += log2(product) * kLn2, product = splat(1.0);
  }
  V u = {}, v = {}, live = {};
  for (int lane = 0; i < m; ++i, ++lane) u[lane] = us[i], v[lane] = vs[i], live[lane] = 1;
  add(u, v, live);
  for (int c = 0; c < Q; ++c)
    for (int s = 0; s < 3; ++s) sums[3 * c + s] = sum_lanes(totals[c][s]);
  return sum_lanes(log_likelihood + log2(product) * kLn2);
}

// Returns the log-likelihood, and fills q × 3 `sums` with Σr, Σr·u and Σr·v for each component's
// responsibilities r. `terms` has a row (a, b, c) for each of the 2 or 3 components.
template <class T>
double mixture_sums(const T* us, const T* vs, Index m, const double* terms, Index q, double* sums) {
  return (q == 2 ? sum_components<2, T> : sum_components<3, T>)(us, vs, m, terms, sums);
}

// Marks the values of n × d `rows` whose likeliest component is a dense one. The lines of `fits`,
// `width` ≥ d long, are each feature's shift and 1 / unit, which turn a value into u, and then a,
// b, c and a flag of density for each of q components.
template <class T>
void mark_dense(const T* rows, Index n, Index d, const double* fits, Index width, Index q,
                bool is_gamma, uint8_t* marks) {
  constexpr int lanes = kLanes<double>;
  for (Index i = 0; i < n; ++i)
    for (Index j = 0; j < d; j += lanes) {
      auto fit = [&](Index line) { return load(fits + line * width + j); };
      const Index at = i * d + j, count = min<Index>(lanes, n * d - at);
      T last[lanes] = {};
      if (count < lanes) std::memcpy(last, rows + at, count * sizeof(T));
      const Vec<double> u = (load_as<double>(count < lanes ? last : rows + at) - fit(0)) * fit(1);
      const Vec<double> v = is_gamma ? log2(u) * kLn2 : u * u;
      Vec<double> best = splat(-kInfinity<double>), flags = {};
      for (Index line = 2; line < 2 + 4 * q; line += 4) {
        const Vec<double> density = fit(line) + fit(line + 1) * u + fit(line + 2) * v;
        flags = density > best ? fit(line + 3) : flags, best = max(density, best);
      }
      // Lanes past the row's end spill into the next row, which then overwrites them.
      store_first(marks + at, __builtin_convertvector(flags, Vec<int32_t, lanes>), count);
    }
}

}  // namespace pyclust::PYCLUST_LEVEL
