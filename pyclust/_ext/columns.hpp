// Passes that look at every value of a block once.
#pragma once

#include "simd.hpp"

namespace pyclust {
namespace PYCLUST_LEVEL {

template <class T>
bool all_finite(const T* values, Index size) {
  constexpr int lanes = kLanes<T>;
  IntVec<T> bad = {};
  Index i = 0;
  for (; i + lanes <= size; i += lanes) bad |= ~(abs(load(values + i)) < kInfinity<T>);
  for (; i < size; ++i) bad[0] |= !(abs(values[i]) < kInfinity<T>);
  for (int lane = 0; lane < lanes; ++lane)
    if (bad[lane]) return false;
  return true;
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

PYCLUST_PASS(all_finite)
PYCLUST_PASS(summarize_columns)

}  // namespace pyclust
