// A block of rows as the plane passes see it: z = (x - shift) * scale, in float64, and then a 1.
// A plane is d + 1 numbers, and its value at a row is their dot product with that.
#pragma once

#include "tile.hpp"

namespace pyclust {

struct PlaneBlock {
  std::ptrdiff_t n, d;
  const double *shift, *scale;  // padded with zeros to a multiple of 8
  // For the sign passes: z in float32, as panels of 64 rows, and the largest |z| of each column.
  float* panels;
  double* reach;
};

namespace PYCLUST_LEVEL {

constexpr int kWide = kLanes<double>;

template <class T>
struct PlaneRows : PlaneBlock {
  const T* x;

  PlaneRows(const T* x, const PlaneBlock* block) : PlaneBlock(*block), x(x) {}

  PYCLUST_INLINE double at(Index row, Index j) const {
    return (x[row * d + j] - shift[j]) * scale[j];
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
  for (int i = 0; i < Count; ++i)
    for (auto& value : values.at[i]) value = splat(planes[i * (d + 1) + d]);
  values.fold(planes, d + 1, 1, panel, width, d);
  return values;
}

PYCLUST_INLINE uint64_t scramble(uint64_t number) {
  number = (number + 1) * 0x9E3779B97F4A7C15;
  number = (number ^ number >> 32) * 0xD6E8FEB86659FD93;
  return number ^ number >> 32;
}

}  // namespace PYCLUST_LEVEL
}  // namespace pyclust
