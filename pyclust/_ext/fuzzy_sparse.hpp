// The two products of CSR rows that fuzzy c-means needs, with one centre per lane.
#pragma once

#include "tile.hpp"

namespace pyclust {

struct SparseShape {
  std::ptrdiff_t n, d, k;
  const int32_t* columns;
  const int64_t* row_starts;
};

namespace PYCLUST_LEVEL {

// Centres go through in groups of up to this many vectors, which stay in registers.
constexpr int kSparseVectors = 4;

// Calls visit(first centre, how many, a zeroed table of d × vectors, vectors) for each group.
template <class Visit>
PYCLUST_INLINE void for_each_center_group(const SparseShape& shape, Visit visit) {
  constexpr int lanes = kLanes<double>;
  for_each_group<kSparseVectors>((shape.k + lanes - 1) / lanes, [&](Index first, auto vectors) {
    const Buffer<double> table(shape.d * vectors * lanes);
    visit(first * lanes, min<Index>(vectors * lanes, shape.k - first * lanes), table.data(),
          vectors);
  });
}

// products (k × n) = centers (k × d) × rowsᵀ.
template <class T>
void sparse_products(const T* values, SparseShape shape, const double* centers, double* products) {
  constexpr int lanes = kLanes<double>;
  for_each_center_group(shape, [&](Index first, Index count, double* table, auto vectors) {
    constexpr Index width = vectors * lanes;
    for (Index j = 0; j < shape.d; ++j)
      for (Index c = 0; c < count; ++c) table[j * width + c] = centers[(first + c) * shape.d + j];
    for (Index i = 0; i < shape.n; ++i) {
      Vec<double> totals[vectors] = {};
      for (Index at = shape.row_starts[i]; at < shape.row_starts[i + 1]; ++at)
        for (int v = 0; v < vectors; ++v)
          totals[v] += double(values[at]) * load(table + shape.columns[at] * width + v * lanes);
      double line[width];
      for (int v = 0; v < vectors; ++v) store(line + v * lanes, totals[v]);
      for (Index c = 0; c < count; ++c) products[(first + c) * shape.n + i] = line[c];
    }
  });
}

// moments (k × d) = −pulls (k × n) × rows.
template <class T>
void sparse_moments(const T* values, SparseShape shape, const double* pulls, double* moments) {
  constexpr int lanes = kLanes<double>;
  for_each_center_group(shape, [&](Index first, Index count, double* table, auto vectors) {
    constexpr Index width = vectors * lanes;
    double line[width] = {};
    for (Index i = 0; i < shape.n; ++i) {
      for (Index c = 0; c < count; ++c) line[c] = pulls[(first + c) * shape.n + i];
      Vec<double> pull[vectors];
      for (int v = 0; v < vectors; ++v) pull[v] = load(line + v * lanes);
      for (Index at = shape.row_starts[i], end = shape.row_starts[i + 1]; at < end; ++at) {
        double *sums = table + shape.columns[at] * width, value = values[at];
        for (int v = 0; v < vectors; ++v)
          store(sums + v * lanes, load(sums + v * lanes) - value * pull[v]);
      }
    }
    for (Index j = 0; j < shape.d; ++j)
      for (Index c = 0; c < count; ++c) moments[(first + c) * shape.d + j] = table[j * width + c];
  });
}

}  // namespace PYCLUST_LEVEL

PYCLUST_PASS(sparse_products)
PYCLUST_PASS(sparse_moments)

}  // namespace pyclust
