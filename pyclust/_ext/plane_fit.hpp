// The passes of the outer loop: each row's nearest plane, and each cluster's moments.
#pragma once

#include "plane_moments.hpp"

namespace pyclust {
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

// Counts a row into a cluster, or with a sign of -1 out of it. `tallies` holds the k clusters' row
// counts, then their hashes, which tell sets of rows apart.
PYCLUST_INLINE void tally(int64_t* tallies, Index k, Index cluster, Index row, int sign) {
  tallies[cluster] += sign;
  tallies[k + cluster] = tallies[k + cluster] + sign * scramble(row);
}

// Gives each row the plane of least |value|, or -1 if that exceeds `cutoff`, and counts those that
// change. Unless null, `least` receives that |value|, `tallies` follow the changes, and `moments`
// describe 2k groups: the rows that joined each cluster, then those that left it.
template <class T>
Index assign_planes(const T* x, const PlaneBlock* block, const double* planes, Index k,
                    double cutoff, Index first_row, int32_t* labels, double* least,
                    const double* weights, int64_t* tallies, double* moments) {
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

  Index n_changed = 0;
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
    n_changed += __builtin_popcountll(changed);
    for_each_bit(tallies ? changed : 0, [&](int i) {
      const Index row = first + i, before = labels[row], after = found[i];
      if (after >= 0) tally(tallies, k, after, first_row + row, 1);
      if (before >= 0) tally(tallies, k, before, first_row + row, -1);
      if (moments && after >= 0) movers.add(row, after);
      if (moments && before >= 0) movers.add(row, k + before);
    });
    if (changed) std::memcpy(labels + first, found, count * sizeof *found);
  }
  movers.write(moments);
  return n_changed;
}

// Writes as [z 1] the row of greatest |value| at its nearest plane, and returns that. Only rows of
// `cluster` count, unless it is negative.
template <class T>
double farthest_row(const T* x, const PlaneBlock* block, const double* planes, Index k,
                    const int32_t* labels, Index cluster, double* z) {
  const PlaneRows<T> rows(x, block);
  Buffer<double> panel(rows.d * kPanelRows);
  double most = 0, least[kPanelRows];
  Index farthest = 0;
  for (Index first = 0; first < rows.n; first += kPanelRows) {
    rows.pack(first, kPanelRows, panel.data());
    std::memcpy(least, Nearest<double>(planes, k, rows.d, panel, kPanelRows).least, sizeof least);
    for (Index i = 0; i < min<Index>(kPanelRows, rows.n - first); ++i)
      if (least[i] > most && (cluster < 0 || labels[first + i] == cluster))
        most = least[i], farthest = first + i;
  }
  rows.copy(farthest, z);
  return most;
}

// Writes as [z 1] the `count` rows nearest to the point `z`, in order, and their squared distances.
// Each column's gap is multiplied by its `sizes` entry. Both inputs are padded with zeros.
template <class T>
void nearest_rows(const T* x, const PlaneBlock* block, const double* z, const double* sizes,
                  Index count, double* squares, double* nearest) {
  const PlaneRows<T> rows(x, block);
  Buffer<Index> numbers(count);
  for (Index row = 0; row < rows.n; ++row) {
    Vec<double> sums = {};
    for (Index j = 0; j < rows.d; j += kWide) {
      const auto gaps = (rows.chunk(row, j) - load(z + j)) * load(sizes + j);
      sums += gaps * gaps;
    }
    const double square = sum_lanes(sums);
    Index place = min(row, count - 1);
    if (row >= count && !(square < squares[place])) continue;
    for (; place && square < squares[place - 1]; --place)
      squares[place] = squares[place - 1], numbers[place] = numbers[place - 1];
    squares[place] = square, numbers[place] = row;
  }
  for (Index i = 0; i < count; ++i) rows.copy(numbers[i], nearest + i * (rows.d + 1));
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

// Each cluster's tally and weighted Gram matrix of [z 1]. Rows labelled -1 are left out.
template <class T>
void cluster_moments(const T* x, const PlaneBlock* block, const int32_t* labels,
                     const double* weights, Index k, Index first_row, int64_t* tallies,
                     double* moments) {
  Moments<T> clusters(PlaneRows<T>(x, block), weights, k);
  for (Index row = 0; row < block->n; ++row) {
    if (labels[row] < 0) continue;
    tally(tallies, k, labels[row], first_row + row, 1);
    clusters.add(row, labels[row]);
  }
  clusters.write(moments);
}

}  // namespace PYCLUST_LEVEL

PYCLUST_PASS(pack_single)
PYCLUST_PASS(assign_planes)
PYCLUST_PASS(farthest_row)
PYCLUST_PASS(nearest_rows)
PYCLUST_PASS(plane_distances)
PYCLUST_PASS(cluster_moments)

}  // namespace pyclust
