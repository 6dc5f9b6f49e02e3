// The passes of the outer loop: each row's nearest plane, and each cluster's moments.
#pragma once

#include "plane_rows.hpp"

namespace pyclust {

struct Relabelling {
  int64_t n_changed;
  uint64_t hash_change;  // Summed over passes, this tells labellings apart.
};

namespace PYCLUST_LEVEL {

constexpr int kPanelRows = kTileVectors * kWide;

// Gives each row the first plane of least |value|, or -1 if that exceeds `cutoff`.
// Values below `noise` tie. `least`, unless null, receives each row's least |value|.
template <class T>
Relabelling assign_planes(const T* x, const PlaneBlock* block, const double* planes, Index k,
                          double noise, double cutoff, Index first_row, int32_t* labels, double* least) {
  const PlaneRows<T> rows(x, block);
  const Index d = rows.d;
  Buffer<double> panel(d * kPanelRows);
  Relabelling result = {};
  for (Index first = 0; first < rows.n; first += kPanelRows) {
    rows.pack(first, kPanelRows, panel.data());
    Vec<double> best[kTileVectors], nearest[kTileVectors] = {};
    for (auto& value : best) value = splat(kInfinity<double>);
    for_each_group<4>(k, [&](Index plane, auto count) {
      const auto values = evaluate<count>(planes + plane * (d + 1), d, panel.data(), kPanelRows);
      PYCLUST_UNROLL
      for (int i = 0; i < count; ++i) {
        PYCLUST_UNROLL
        for (int v = 0; v < kTileVectors; ++v) {
          const auto size = max(abs(values.at[i][v]), splat(noise));
          nearest[v] = size < best[v] ? splat(double(plane + i)) : nearest[v];
          best[v] = min(size, best[v]);
        }
      }
    });

    const Index count = min<Index>(kPanelRows, rows.n - first);
    int32_t found[kPanelRows];
    for (int v = 0; v < kTileVectors; ++v) {
      store(found + v * kWide, best[v] > cutoff ? splat(-1.0) : nearest[v]);
      if (least) store_first(least + first + v * kWide, best[v], count - v * kWide);
    }
    for (Index i = 0; i < count; ++i) {
      const int64_t change = found[i] - labels[first + i];
      result.n_changed += change != 0;
      result.hash_change += change * scramble(first_row + first + i);
      labels[first + i] = found[i];
    }
  }
  return result;
}

// out[row, plane] = |value|.
template <class T>
void plane_distances(const T* x, const PlaneBlock* block, const double* planes, Index k,
                     void* out) {
  const PlaneRows<T> rows(x, block);
  const Index d = rows.d, width = round_up(k, kWide);
  Buffer<double> across((d + 1) * width), z(kTileRows * (d + 1) + kWide);
  for (Index plane = 0; plane < k; ++plane)
    for (Index j = 0; j <= d; ++j) across[j * width + plane] = planes[plane * (d + 1) + j];
  for_each_group<kTileRows>(rows.n, [&](Index first, auto count) {
    for (int i = 0; i < count; ++i) {
      for (Index j = 0; j < d; j += kWide) store(z + i * (d + 1) + j, rows.chunk(first + i, j));
      z[i * (d + 1) + d] = 1;
    }
    for (Index plane = 0; plane < k; plane += kWide) {
      Tile<double, count, 1> values;
      values.fold(z, d + 1, 1, across + plane, width, d + 1);
      for (int i = 0; i < count; ++i) {
        // A store may run on into the following rows, which are written later.
        const Index at = (first + i) * k + plane;
        store_first(static_cast<T*>(out) + at, abs(values.at[i][0]),
                    k <= kWide ? rows.n * k - at : k - plane);
      }
    }
  });
}

// Adds zᵀz to the lower triangle of `gram`. Both are p columns wide, in rows of `width`.
inline void add_gram(const double* z, Index n, Index p, Index width, double* gram) {
  for_each_group<kTileRows>(p, [&](Index row, auto n_rows) {
    for_each_group<kTileVectors>((row + n_rows + kWide - 1) / kWide, [&](Index v0, auto n_vectors) {
      Tile<double, decltype(n_rows)::value, n_vectors> tile;
      tile.fold(z + row, 1, width, z + v0 * kWide, width, n);
      for (int i = 0; i < n_rows; ++i)
        for (int v = 0; v < n_vectors; ++v) {
          double* to = gram + (row + i) * width + (v0 + v) * kWide;
          store(to, load(to) + tile.at[i][v]);
        }
    });
  });
}

// Each cluster's row count and weighted Gram matrix of [z 1]. Rows labelled -1 are left out.
template <class T>
void cluster_moments(const T* x, const PlaneBlock* block, const int32_t* labels,
                     const double* weights, Index k, int64_t* counts, double* moments) {
  const PlaneRows<T> rows(x, block);
  const Index d = rows.d, p = d + 1, width = round_up(p, kWide);
  // Rows wait with their own cluster until there are enough to multiply in registers.
  constexpr Index kBatch = 64;
  Buffer<double> waiting(k * kBatch * width), grams(k * p * width);
  for (Index row = 0; row < rows.n; ++row) {
    const Index label = labels[row];
    if (label < 0) continue;
    const Index place = uint64_t(counts[label]++) % kBatch;
    double *batch = waiting + label * kBatch * width, *z = batch + place * width;
    const double root = weights ? __builtin_sqrt(weights[row]) : 1;
    for (Index j = 0; j < d; j += kWide) store(z + j, rows.chunk(row, j) * root);
    z[d] = root;
    if (place == kBatch - 1) add_gram(batch, kBatch, p, width, grams + label * p * width);
  }
  for (Index label = 0; label < k; ++label) {
    double *gram = grams + label * p * width, *out = moments + label * p * p;
    add_gram(waiting + label * kBatch * width, counts[label] % kBatch, p, width, gram);
    for (Index i = 0; i < p; ++i)
      for (Index j = 0; j <= i; ++j) out[i * p + j] = out[j * p + i] = gram[i * width + j];
  }
}

}  // namespace PYCLUST_LEVEL

PYCLUST_PASS(assign_planes)
PYCLUST_PASS(plane_distances)
PYCLUST_PASS(cluster_moments)

}  // namespace pyclust
