// Passes that look at every value of a block once.
#pragma once

#include "sums.hpp"
#include "tile.hpp"

namespace pyclust {
namespace PYCLUST_LEVEL {

// The greatest absolute value, or infinity if there is a NaN.
template <class T>
double largest_magnitude(const T* values, Index size) {
  constexpr int lanes = kLanes<T>;
  Vec<T> most[4] = {};
  IntVec<T> is_nan = {};
  for_each_group<4>(size / lanes, [&](Index first, auto count) {
    for (int v = 0; v < count; ++v) {
      const Vec<T> x = abs(load(values + (first + v) * lanes));
      most[v] = max(most[v], x), is_nan |= x != x;
    }
  });
  most[0] = is_nan ? splat(kInfinity<T>) : max(max(most[0], most[1]), max(most[2], most[3]));
  T largest = 0;
  for (int lane = 0; lane < lanes; ++lane) largest = max(largest, most[0][lane]);
  for (Index i = size - size % lanes; i < size; ++i)
    largest = values[i] == values[i] ? max(largest, abs(values[i])) : kInfinity<T>;
  return largest;
}

template <class T>
bool all_finite(const T* values, Index size) {
  return largest_magnitude(values, size) < kInfinity<double>;
}

// Writes the rows at length 1, and marks those that are zero.
template <class T>
void scale_to_unit(const T* rows, Index n, Index d, void* out, bool* is_zero) {
  T* __restrict units = static_cast<T*>(out);
  for (Index i = 0; i < n; ++i, rows += d, units += d) {
    const auto [scale, rest] = ToUnitLength(rows, d);
    Index j = 0;
    for (; j + kLanes<double> <= d; j += kLanes<double>)
      store(units + j, load_as<double>(rows + j) * scale * rest);
    for (Index left = min<Index>(d - j, kLanes<double> - 1); left > 0; --left, ++j)
      units[j] = rows[j] * scale * rest;
    is_zero[i] = rest == 0;
  }
}

// Writes d columns of n values each as n rows.
template <class T>
void join_columns(const T* columns, Index n, Index d, void* out) {
  constexpr int lanes = kLanes<T>;
  constexpr Index kHeight = 256;  // rows that stay in the cache until all their columns are in
  T* const rows = static_cast<T*>(out);
  // Vectors may spill into the next row, which is written later. So the last row is left out.
  const Index n_whole = d < lanes / 2 ? 0 : (n - 1) / lanes * lanes;
  for (Index top = 0; top < n_whole; top += kHeight)
    for (Index next = 0; next < d; next += lanes) {
      const Index j = max<Index>(0, min(next, d - lanes));
      for (Index i = top; i < min(n_whole, top + kHeight); i += lanes) {
        Vec<T> square[lanes];
        PYCLUST_UNROLL
        for (int c = 0; c < lanes; ++c) square[c] = load(columns + min(j + c, d - 1) * n + i);
        transpose(square);
        PYCLUST_UNROLL
        for (int r = 0; r < lanes; ++r) store(rows + (i + r) * d + j, square[r]);
      }
    }
  for (Index i = n_whole; i < n; ++i)
    for (Index j = 0; j < d; ++j) rows[i * d + j] = columns[j * n + i];
}

// Fills the three rows of `summary` with each column's sum, least and greatest value. A NaN or an
// infinity shows in the sum.
template <class T>
void summarize_columns(const T* rows, Index n, Index d, double* summary) {
  constexpr int lanes = kLanes<double>;
  // Narrow rows are read several at a time, so that every lane has work.
  const Index period = d % lanes == 0 ? d : d * lanes, size = n * d;
  Buffer<double> sum(period), low(period), high(period);
  for (Index j = 0; j < period; ++j) low[j] = kInfinity<double>, high[j] = -kInfinity<double>;
  Index i = 0;
  for (; i + 4 * period <= size; i += 4 * period)
    for (Index j = 0; j < period; j += lanes) {
      Vec<double> x[4];
      for (int r = 0; r < 4; ++r) x[r] = load_as<double>(rows + i + r * period + j);
      store(sum + j, load(sum + j) + ((x[0] + x[1]) + (x[2] + x[3])));
      store(low + j, min(load(low + j), min(min(x[0], x[1]), min(x[2], x[3]))));
      store(high + j, max(load(high + j), max(max(x[0], x[1]), max(x[2], x[3]))));
    }
  for (; i < size; i += d)
    for (Index j = 0; j < d; ++j) {
      const double x = rows[i + j];
      sum[j] += x, low[j] = min(low[j], x), high[j] = max(high[j], x);
    }
  for (Index j = 0; j < d; ++j) {
    for (Index copy = j + d; copy < period; copy += d)
      sum[j] += sum[copy], low[j] = min(low[j], low[copy]), high[j] = max(high[j], high[copy]);
    summary[j] = sum[j], summary[d + j] = low[j], summary[2 * d + j] = high[j];
  }
}

}  // namespace PYCLUST_LEVEL

PYCLUST_PASS(largest_magnitude)
PYCLUST_PASS(all_finite)
PYCLUST_PASS(scale_to_unit)
PYCLUST_PASS(join_columns)
PYCLUST_PASS(summarize_columns)

}  // namespace pyclust
