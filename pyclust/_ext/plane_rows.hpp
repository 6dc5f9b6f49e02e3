// A block of rows as the plane passes see it: z = (x - shift) * scale, in float64, and then a 1.
// A plane is d + 1 numbers, and its value at a row is their dot product with that.
#pragma once

#include "tile.hpp"

namespace pyclust {

struct PlaneBlock {
  std::ptrdiff_t n, d;
  const double *shift, *scale;  // padded with zeros to a multiple of 8
  // If not null: z in float32, as panels of 64 rows, and the largest |z| of each column.
  float* panels;
  double* reach;
};

namespace PYCLUST_LEVEL {

constexpr int kWide = kLanes<double>;
constexpr int kWord = 64, kSingle = kLanes<float>, kStep = kTileVectors * kSingle;

template <class T>
struct PlaneRows : PlaneBlock {
  const T* x;

  PlaneRows(const T* x, const PlaneBlock* block) : PlaneBlock(*block), x(x) {}

  PYCLUST_INLINE double at(Index row, Index j) const {
    return (x[row * d + j] - shift[j]) * scale[j];
  }

  PYCLUST_INLINE void copy(Index row, double* z) const {
    for (Index j = 0; j < d; ++j) z[j] = at(row, j);
    z[d] = 1;
  }

  // One vector of a row from column j on; lanes past the last column are zero.
  PYCLUST_INLINE Vec<double> chunk(Index row, Index j) const {
    const Index first = row * d + j;
    const auto values =
        __builtin_expect(first + kWide <= n * d, true) ? load_as<double>(x + first) : tail(first);
    return (values - load(shift + j)) * load(scale + j);
  }

  template <class Out>
  PYCLUST_INLINE void pack(Index first, Index width, Out* panel) const {
    pack_panel<double>(x, n, d, first, width, panel,
                       [&](Index j, Vec<double> values) { return (values - shift[j]) * scale[j]; });
  }

 private:
  __attribute__((noinline)) Vec<double> tail(Index first) const {
    double values[kWide] = {};
    for (Index i = first; i < n * d; ++i) values[i - first] = x[i];
    return load(values);
  }
};

// The values of `Count` consecutive planes at the first rows of a panel.
template <int Count, class T>
PYCLUST_INLINE auto evaluate(const T* planes, Index d, const T* panel, Index width) {
  Tile<T, Count, kTileVectors> values;
  PYCLUST_UNROLL
  for (int i = 0; i < Count; ++i) {
    PYCLUST_UNROLL
    for (int v = 0; v < kTileVectors; ++v) values.at[i][v] = splat(planes[i * (d + 1) + d]);
  }
  if (d < 1) __builtin_unreachable();  // Knowing this keeps the tile out of memory.
  values.fold(planes, d + 1, 1, panel, width, d);
  return values;
}

// Rounds a plane to float32, and bounds the error of its values beside a boundary at `offset`.
inline float round_plane(const PlaneBlock& rows, const double* plane, double offset, float* out) {
  double size = abs(plane[rows.d]) + abs(offset), slope = 0;
  for (Index j = 0; j < rows.d; ++j) size += abs(plane[j]) * rows.reach[j], slope += abs(plane[j]);
  const bool in_range = size + slope < 1e37;
  for (Index j = 0; j <= rows.d; ++j) out[j] = in_range ? float(plane[j]) : 0;
  return in_range ? float((rows.d + 6) * 6e-8 * size + 1e-37 * (1 + slope)) : kInfinity<float>;
}

}  // namespace PYCLUST_LEVEL
}  // namespace pyclust
