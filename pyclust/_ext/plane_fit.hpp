// The passes of the outer loop: each row's nearest plane, and each cluster's moments.
#pragma once

#include "plane_moments.hpp"

namespace pyclust {

struct Relabelling {
  int64_t n_changed;
  uint64_t hash_change;  // Summed over passes, this tells labellings apart.
};

namespace PYCLUST_LEVEL {

constexpr int kPanelRows = kTileVectors * kWide;
constexpr double kNoise = 1e-12;  // Planes are on a scale near one; smaller values tie.

template <class T>
void pack_single(const T* x, const PlaneBlock* block) {
  const PlaneRows<T> rows(x, block);
  const Index d = rows.d;
  Buffer<float> reach(d * kSingle);
  for (Index first = 0; first < rows.n; first += kWord) {
    float* panel = rows.panels + first * d;
    rows.pack(first, kWord, panel);
    for (Index j = 0; j < d; ++j) {
      auto most = load(reach + j * kSingle);
      for (int i = 0; i < kWord; i += kSingle) most = max(most, abs(load(panel + j * kWord + i)));
      store(reach + j * kSingle, most);
    }
  }
  for (Index j = 0; j < d * kSingle; ++j)
    rows.reach[j / kSingle] = max<double>(rows.reach[j / kSingle], reach[j]);
}

// For the first rows of a panel, the two least |values| and the first plane that has the least.
template <class T>
struct Nearest {
  Vec<T> least[kTileVectors], second[kTileVectors], plane[kTileVectors] = {};

  PYCLUST_INLINE Nearest(const T* planes, Index k, Index d, const T* panel, Index width) {
    for (int v = 0; v < kTileVectors; ++v) least[v] = second[v] = splat(kInfinity<T>);
    for_each_group<3>(k, [&](Index first, auto count) {
      auto values = evaluate<count>(planes + first * (d + 1), d, panel, width);
      PYCLUST_UNROLL
      for (int i = 0; i < count.value; ++i) {
        PYCLUST_UNROLL
        for (int v = 0; v < kTileVectors; ++v) {
          const auto size = abs(values.at[i][v]);
          const auto wins = size + T(kNoise) < least[v];
          plane[v] = wins ? splat(T(first + i)) : plane[v];
          second[v] = min(second[v], max(size, least[v]));
          least[v] = min(size, least[v]);
        }
      }
    });
  }
};

PYCLUST_INLINE uint64_t scramble(uint64_t number) {
  number = (number + 1) * 0x9E3779B97F4A7C15;
  number = (number ^ number >> 32) * 0xD6E8FEB86659FD93;
  return number ^ number >> 32;
}

// Gives each row the plane of least |value|, or -1 if that exceeds `cutoff`. Unless null, `least`
// receives that |value|, and `counts` and `moments` describe 2k groups: the rows that joined each
// cluster, then those that left it.
template <class T>
Relabelling assign_planes(const T* x, const PlaneBlock* block, const double* planes, Index k,
                          double cutoff, Index first_row, int32_t* labels, double* least,
                          const double* weights, int64_t* counts, double* moments) {
  const PlaneRows<T> rows(x, block);
  const Index d = rows.d, p = d + 1;
  Buffer<double> panel(d * kPanelRows);
  Moments<T> movers(rows, weights, moments ? 2 * k : 0);
  const bool has_filter = rows.panels && !least;
  Buffer<float> rounded(has_filter ? k * p : 0);
  float doubt = 0;
  for (Index i = 0; has_filter && i < k; ++i)
    doubt = max(doubt, 3 * round_plane(rows, planes + i * p, 0, rounded + i * p) + float(kNoise));

  int32_t found[kWord] = {};
  const auto is_clear_in_single = [&](Index first) {
    uint32_t is_clear = ~0u >> (32 - kSingle);
    for (int step = 0; step < kWord; step += kStep) {
      const Nearest<float> nearest(rounded, k, d, rows.panels + first * d + step, kWord);
      for (int v = 0; v < kTileVectors; ++v) {
        const auto beyond = nearest.least[v] - float(cutoff);
        is_clear &= less_bits(splat(doubt), min(nearest.second[v] - nearest.least[v], abs(beyond)));
        store(found + step + v * kSingle, beyond > 0 ? splat(-1.0f) : nearest.plane[v]);
      }
    }
    return is_clear == ~0u >> (32 - kSingle);
  };
  const auto find_in_double = [&](Index first, Index count) {
    for (int step = 0; step < count; step += kPanelRows) {
      rows.pack(first + step, kPanelRows, panel.data());
      const Nearest<double> nearest(planes, k, d, panel, kPanelRows);
      for (int v = 0, at = step; v < kTileVectors; ++v, at += kWide) {
        store(found + at, nearest.least[v] > cutoff ? splat(-1.0) : nearest.plane[v]);
        if (least) store_first(least + first + at, nearest.least[v], count - at);
      }
    }
  };

  Relabelling result = {};
  for (Index first = 0; first < rows.n; first += kWord) {
    const Index count = min<Index>(kWord, rows.n - first);
    if (!has_filter || !is_clear_in_single(first)) find_in_double(first, count);
    uint64_t changed = 0;
    Index at = 0;
    for (; at + kSingle <= count; at += kSingle) {
      const auto gap = load_as<float>(found + at) - load_as<float>(labels + first + at);
      changed |= uint64_t(less_bits(Vec<float>{}, abs(gap))) << at;
    }
    for (; at < count; ++at) changed |= uint64_t(found[at] != labels[first + at]) << at;
    result.n_changed += __builtin_popcountll(changed);
    for_each_bit(moments ? changed : 0, [&](int i) {
      const Index row = first + i, before = labels[row];
      result.hash_change += (found[i] - before) * scramble(first_row + row);
      if (found[i] >= 0) movers.add(row, found[i]);
      if (before >= 0) movers.add(row, k + before);
    });
    if (changed) std::memcpy(labels + first, found, count * sizeof *found);
  }
  movers.write(counts, moments);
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

// Each cluster's row count and weighted Gram matrix of [z 1]. Rows labelled -1 are left out.
template <class T>
void cluster_moments(const T* x, const PlaneBlock* block, const int32_t* labels,
                     const double* weights, Index k, int64_t* counts, double* moments) {
  Moments<T> clusters(PlaneRows<T>(x, block), weights, k);
  for (Index row = 0; row < block->n; ++row)
    if (labels[row] >= 0) clusters.add(row, labels[row]);
  clusters.write(counts, moments);
}

}  // namespace PYCLUST_LEVEL

PYCLUST_PASS(pack_single)
PYCLUST_PASS(assign_planes)
PYCLUST_PASS(plane_distances)
PYCLUST_PASS(cluster_moments)

}  // namespace pyclust
