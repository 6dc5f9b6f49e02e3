// Cholesky's method on row-major upper triangles whose rows are whole vectors long.
#pragma once

#include "tile.hpp"

namespace pyclust {

// The row length for a matrix of p columns. It is the same at every instruction set, and avoids
// the strides at which a column would crowd into a few cache sets.
constexpr std::ptrdiff_t padded_width(std::ptrdiff_t p) {
  const std::ptrdiff_t width = (p + 7) / 8 * 8;
  return width % 64 ? width : width + 8;
}

namespace PYCLUST_LEVEL {

using Doubles = Vec<double>;
constexpr int kDoubles = kLanes<double>;

PYCLUST_INLINE double dot(const double* a, const double* b, Index size) {
  Doubles total = {};
  Index i = 0;
  for (; i + kDoubles <= size; i += kDoubles) total += load(a + i) * load(b + i);
  double rest = 0;
  for (; i < size; ++i) rest += a[i] * b[i];
  return sum_lanes(total) + rest;
}

// to += factor × from
PYCLUST_INLINE void add_scaled(double* to, double factor, const double* from, Index size) {
  Index i = 0;
  for (; i + kDoubles <= size; i += kDoubles) store(to + i, load(to + i) + factor * load(from + i));
  for (; i < size; ++i) to[i] += factor * from[i];
}

// Adds sign × AᵀA to rows [first, last) of `out`, from the diagonal's vector on. A is depth × p.
inline void add_gram(const double* A, Index depth, Index p, Index width, Index first, Index last,
                     double sign, double* out) {
  const Index n_vectors = round_up(p, kDoubles) / kDoubles;
  const auto add_columns = [&](Index vector, auto vectors) {
    const Index column = vector * kDoubles, end = min(last, column + vectors * kDoubles);
    const auto add_tile = [&](Index row, auto rows) {
      Tile<double, rows, vectors> tile;
      tile.fold(A + row, 1, width, A + column, width, depth);
      PYCLUST_UNROLL
      for (int r = 0; r < rows.value; ++r) {
        PYCLUST_UNROLL
        for (int v = 0; v < vectors.value; ++v) {
          double* to = out + (row + r) * width + column + v * kDoubles;
          store(to, load(to) + sign * tile.at[r][v]);
        }
      }
    };
    for_each_group<kTileRows>(end, add_tile, first);
  };
  for_each_group<kTileVectors>(n_vectors, add_columns, first / kDoubles);
}

// Replaces the upper triangle with U, where UᵀU is the matrix; false if a pivot is not positive.
// What lies left of the diagonal is scratch.
template <class = double>
bool cholesky(const double* matrix, Index p, Index width, double* U) {
  constexpr Index kBand = 24;
  if (matrix != U) std::memcpy(U, matrix, p * width * sizeof(double));
  const Index n_vectors = round_up(p, kDoubles) / kDoubles;
  for (Index first = 0; first < p; first += kBand) {
    const Index last = min(p, first + kBand);
    if (first) add_gram(U, first, p, width, first, last, -1, U);
    for (Index i = first; i < last; ++i) {
      double* row = U + i * width;
      double pivot = row[i];
      for (Index k = first; k < i; ++k) pivot -= U[k * width + i] * U[k * width + i];
      if (!(pivot > 0)) return false;
      const double root = __builtin_sqrt(pivot), scale = 1 / root;
      const auto finish = [&](Index vector, auto vectors) {
        Tile<double, 1, vectors> above;
        const double* band = U + first * width;
        above.fold(band + i, 0, width, band + vector * kDoubles, width, i - first);
        for (int v = 0; v < vectors.value; ++v) {
          double* to = row + (vector + v) * kDoubles;
          store(to, (load(to) - above.at[0][v]) * scale);
        }
      };
      for_each_group<4>(n_vectors, finish, (i + 1) / kDoubles);
      row[i] = root;
    }
  }
  return true;
}

// Replaces x with (UᵀU)⁻¹x.
template <class = double>
void substitute(const double* U, Index p, Index width, double* x) {
  // Within a band the steps wait on each other, and scalars pass between them faster than vectors.
  constexpr Index kBand = 8;
  for (Index first = 0; first < p; first += kBand) {
    const Index last = min(p, first + kBand);
    for (Index i = first; i < last; ++i) {
      double rest = x[i];
      for (Index k = first; k < i; ++k) rest -= U[k * width + i] * x[k];
      x[i] = rest * (1 / U[i * width + i]);
    }
    for (Index i = first; i < last; ++i)
      add_scaled(x + last, -x[i], U + i * width + last, p - last);
  }
  for (Index first = (p - 1) / kBand * kBand; first >= 0; first -= kBand) {
    const Index last = min(p, first + kBand);
    for (Index i = last - 1; i >= first; --i) {
      double rest = x[i] - dot(U + i * width + last, x + last, p - last);
      for (Index k = last - 1; k > i; --k) rest -= U[i * width + k] * x[k];
      x[i] = rest * (1 / U[i * width + i]);
    }
  }
}

}  // namespace PYCLUST_LEVEL
}  // namespace pyclust
