// Dense or CSR rows, and the exact float64 arithmetic of k-means on one of them.
#pragma once

#include "sums.hpp"

namespace pyclust {

// All about a block of rows but its values.
struct Layout {
  std::ptrdiff_t n, d;
  const int64_t* starts;   // CSR's row pointers; null for dense rows
  const int32_t* columns;  // ascending within a row
  const double* weights;   // null for all ones
  const double* factors;   // row i stands for factors[i] times its values; null for all ones
  double scale;            // a power of two that multiplies every distance, against overflow
};

namespace PYCLUST_LEVEL {

template <class T>
PYCLUST_INLINE void prefetch(const T* values, Index size) {
  for (Index t = 0; t < size; t += 64 / sizeof(T)) __builtin_prefetch(values + t);
  __builtin_prefetch(values + size - 1);
}

template <class T>
struct Rows : Layout {
  const T* data;

  Rows(const T* data, const Layout& layout) : Layout(layout), data(data) {}

  bool is_sparse() const { return starts; }
  double weight(Index i) const { return weights ? weights[i] : 1; }
  double factor(Index i) const { return factors ? factors[i] : 1; }

  // Adds times * (row i - origin) to `total`. Sparse rows have their origin at zero.
  PYCLUST_INLINE void add(Index i, double times, const double* origin,
                          double* __restrict total) const {
    const double f = factor(i);
    if (is_sparse()) {
      for (Index t = starts[i]; t < starts[i + 1]; ++t) total[columns[t]] += times * (data[t] * f);
      return;
    }
    const T* x = data + i * d;
    Index j = 0;
    for (; j + kLanes<double> <= d; j += kLanes<double>)
      store(total + j, load(total + j) + times * (load_as<double>(x + j) * f - load(origin + j)));
    for (; j < d; ++j) total[j] += times * (x[j] * f - origin[j]);
  }

  // Adds row i, or with a sign of -1 removes it, in a table of totals.
  PYCLUST_INLINE void count(Index i, Index label, double sign, const double* origin,
                            double* totals) const {
    add(i, sign * weight(i), origin, totals + label * (d + 1));
    totals[label * (d + 1) + d] += sign * weight(i);
  }

  void copy(Index i, double* to) const {
    std::memset(to, 0, d * sizeof(double));
    const Index first = is_sparse() ? starts[i] : i * d,
                end = is_sparse() ? starts[i + 1] : first + d;
    for (Index t = first; t < end; ++t)
      to[is_sparse() ? columns[t] : t - first] = data[t] * factor(i);
  }

  // What `distance` needs to know of a centre besides its values.
  double center_norm(const double* center) const {
    return is_sparse() ? squared_norm(center, d, scale) : 0;
  }

  // The scaled, squared distance from row i to a centre.
  PYCLUST_INLINE double distance(Index i, const double* center, double norm) const {
    if (is_sparse()) return sparse_distance(i, center, norm);
    const T* x = data + i * d;
    const double f = factor(i);
    return sum_over(d, [&](auto get) { return square((get(x) * f - get(center)) * scale); });
  }

 private:
  double sparse_distance(Index i, const double* center, double norm) const {
    const double f = factor(i);
    const auto change = [&](Index t) {  // to the distance of a row of zeros
      const double x = data[t] * f * scale;
      return x * (x - 2 * scale * center[columns[t]]);
    };
    double sums[4] = {norm};
    Index t = starts[i];
    for (; t + 4 <= starts[i + 1]; t += 4)
      for (int part = 0; part < 4; ++part) sums[part] += change(t + part);
    for (; t < starts[i + 1]; ++t) sums[0] += change(t);
    const double quick = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    if (quick > 1e-4 * norm) return quick;
    // That sum has cancelled, so visit the row's zeros too.
    double total = 0;
    Index next = 0;
    for (t = starts[i]; t < starts[i + 1]; next = columns[t++] + 1)
      total += squared_norm(center + next, columns[t] - next, scale) +
               square((data[t] * f - center[columns[t]]) * scale);
    return total + squared_norm(center + next, d - next, scale);
  }
};

// Exact distances from rows to k centres.
template <class T>
class Exact {
 public:
  Exact(const Rows<T>& rows, const double* centers, Index k)
      : rows_(rows), centers_(centers), norms_(k) {
    for (Index j = 0; rows.is_sparse() && j < k; ++j) norms_[j] = -1;  // until it is needed
  }

  PYCLUST_INLINE double operator()(Index i, Index j) {
    const double* center = centers_ + j * rows_.d;
    if (norms_[j] < 0) norms_[j] = rows_.center_norm(center);
    return rows_.distance(i, center, norms_[j]);
  }

 private:
  const Rows<T>& rows_;
  const double* centers_;
  Buffer<double> norms_;
};

}  // namespace PYCLUST_LEVEL
}  // namespace pyclust
