// Rows against clusters that each measure distance in their own way. A NaN is a value left out.
#pragma once

#include "tile.hpp"

namespace pyclust::PYCLUST_LEVEL {

constexpr int kPanelVectors = 4;
constexpr Index kPanelRows = kPanelVectors * kLanes<double>;
using PanelCosts = Vec<double>[kPanelVectors];

// Gives each row the first cluster of least cost. add_cost(cluster, panel, costs) measures a
// d × kPanelRows panel.
template <class T, class AddCost>
PYCLUST_INLINE void label_rows(const T* rows, Index n, Index d, Index k, int32_t* labels,
                               double* least, AddCost add_cost) {
  Buffer<double> panel(d * kPanelRows);
  for (Index first = 0; first < n; first += kPanelRows) {
    pack_panel<double>(rows, n, d, first, kPanelRows, panel.data(),
                       [](Index, Vec<double> values) { return values; });
    PanelCosts best, winners = {};
    for (auto& each : best) each = splat(kInfinity<double>);
    for (Index cluster = 0; cluster < k; ++cluster) {
      PanelCosts costs = {};
      add_cost(cluster, panel.data(), costs);
      for (int v = 0; v < kPanelVectors; ++v) {
        winners[v] = costs[v] < best[v] ? splat(double(cluster)) : winners[v];
        best[v] = min(costs[v], best[v]);
      }
    }
    for (Index v = 0, i = first; v < kPanelVectors && i < n; ++v, i += kLanes<double>)
      store_first(labels + i, winners[v], n - i), store_first(least + i, best[v], n - i);
  }
}

// The cost is offset + Σⱼ factorⱼ |xⱼ − centerⱼ|^power, for a power of 1 or 2.
template <class T>
void nearest_on_axes(const T* rows, Index n, Index d, const double* centers, const double* factors,
                     const double* offsets, Index k, int power, int32_t* labels, double* least) {
  // max() turns NaN into this zero, in one instruction if the compiler cannot see its value.
  const Vec<double> zero = splat(abs(0 * centers[0]));
  auto label_by = [&](auto measure) {
    label_rows(rows, n, d, k, labels, least, [&](Index c, const double* panel, PanelCosts& costs) {
      for (Index j = 0; j < d; ++j) {
        const double factor = factors[c * d + j], center = centers[c * d + j];
        if (factor == 0) continue;
        for (int v = 0; v < kPanelVectors; ++v) {
          const Vec<double> gap = load(panel + j * kPanelRows + v * kLanes<double>) - center;
          costs[v] += factor * max(measure(gap), zero);
        }
      }
      for (auto& each : costs) each += offsets[c];
    });
  };
  if (power == 1)
    label_by([](Vec<double> gap) { return abs(gap); });
  else
    label_by([](Vec<double> gap) { return gap * gap; });
}

// The cost is ‖basis · x − level‖², where each cluster's basis has `rank` rows.
template <class T>
void nearest_in_bases(const T* rows, Index n, Index d, const double* bases, const double* levels,
                      Index k, Index rank, int32_t* labels, double* least) {
  label_rows(rows, n, d, k, labels, least, [&](Index c, const double* panel, PanelCosts& costs) {
    for_each_group<kRegisters / 8>(rank, [&](Index first, auto size) {
      Tile<double, size, kPanelVectors> tile;
      tile.fold(bases + (c * rank + first) * d, d, 1, panel, kPanelRows, d);
      for (int r = 0; r < size; ++r)
        for (int v = 0; v < kPanelVectors; ++v) {
          const Vec<double> gap = tile.at[r][v] - levels[c * rank + first + r];
          costs[v] += gap * gap;
        }
    });
  });
}

// Fills k × 3 × d `sums` with each cluster's Σw, Σw·gap and Σw·|gap|^power, where a gap is a value
// less the cluster's centre. Rows with a negative label are left out.
template <class T>
void sum_gaps(const T* rows, Index n, Index d, const int32_t* labels, const double* weights,
              const double* centers, Index k, int power, double* sums) {
  const Index width = round_up(d, kLanes<double>);
  Buffer<double> totals(k * 4 * width);  // the three sums, then the centre
  Buffer<T> padded(width);
  for (Index c = 0; c < k; ++c)
    std::memcpy(totals + (4 * c + 3) * width, centers + c * d, d * sizeof(double));
  for (Index i = 0; i < n; ++i) {
    if (labels[i] < 0) continue;
    const T* row = rows + i * d;
    if (i * d + width > n * d) row = static_cast<T*>(std::memcpy(padded, row, d * sizeof(T)));
    const Vec<double> weight = splat(weights ? weights[i] : 1.0), zero = {};
    double* own = totals + labels[i] * 4 * width;
    for (Index j = 0; j < width; j += kLanes<double>) {
      const Vec<double> raw = load_as<double>(row + j) - load(own + 3 * width + j);
      const Vec<double> gap = raw == raw ? raw : zero;
      const Vec<double> terms[] = {raw == raw ? weight : zero, weight * gap,
                                   weight * (power == 1 ? abs(gap) : gap * gap)};
      for (int s = 0; s < 3; ++s) store(own + s * width + j, load(own + s * width + j) + terms[s]);
    }
  }
  for (Index c = 0; c < k; ++c)
    for (Index s = 0; s < 3; ++s)
      std::memcpy(sums + (3 * c + s) * d, totals + (4 * c + s) * width, d * sizeof(double));
}

}  // namespace pyclust::PYCLUST_LEVEL
