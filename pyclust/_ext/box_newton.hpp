// The linear algebra of a Newton step for the box problem.
#pragma once

#include "box_gap.hpp"

namespace pyclust::PYCLUST_LEVEL {

// Solves (I + FᵀSF) d = −r − FᵀSw, where F has only the free rows and S is their diagonal of step
// sizes. Fewer free rows than columns give a system as small as their number.
class NewtonSystem {
 public:
  explicit NewtonSystem(const BoxProblem& box)
      : box_(box),
        matrix_(min(box.n, box.p) * padded_width(min(box.n, box.p))),
        gathered_(kBatch * padded_width(min(box.n, box.p))),
        multipliers_(box.p) {}

  // `free` lists m rows; w has one entry for each of them. False if rounding spoilt the matrix.
  bool solve(const Index* free, Index m, const double* steps, const double* w, const double* r,
             double* d) {
    const Index size = min(m, box_.p), width = padded_width(size);
    std::memset(matrix_, 0, size * width * sizeof(double));
    for (Index column = 0; column < box_.p; ++column) d[column] = -r[column];
    return m == 0 ||
           (m > box_.p ? in_columns(free, m, steps, w, d) : in_rows(free, m, steps, w, d));
  }

 private:
  static constexpr Index kBatch = 96;

  const double* row(Index j) const { return box_.rows + j * box_.p; }

  bool in_columns(const Index* free, Index m, const double* steps, const double* w, double* d) {
    const Index p = box_.p, width = padded_width(p);
    for (Index first = 0; first < m; first += kBatch) {
      const Index count = min(kBatch, m - first);
      for (Index i = 0; i < count; ++i) {
        const Index j = free[first + i];
        const double root = __builtin_sqrt(steps[j]);
        double* to = gathered_ + i * width;
        // The excess of a whole vector lands in the padding, unless F ends there.
        if (j * p + width <= box_.n * p)
          for (Index c = 0; c < p; c += kDoubles) store(to + c, root * load(row(j) + c));
        else
          for (Index c = 0; c < p; ++c) to[c] = root * row(j)[c];
        if (w[first + i] != 0) add_scaled(d, -steps[j] * w[first + i], row(j), p);
      }
      add_gram(gathered_, count, p, width, 0, p, 1, matrix_);
    }
    for (Index c = 0; c < p; ++c) matrix_[c * width + c] += 1;
    if (!cholesky(matrix_, p, width, matrix_)) return false;
    substitute(matrix_, p, width, d);
    return true;
  }

  // d = −r + Fᵀz, where (S⁻¹ + FFᵀ) z = Fr − w.
  bool in_rows(const Index* free, Index m, const double* steps, const double* w, double* d) {
    const Index p = box_.p, width = padded_width(m);
    for (Index first = 0; first < p; first += kBatch) {
      const Index count = min(kBatch, p - first);
      for (Index i = 0; i < m; ++i)
        for (Index c = 0; c < count; ++c) gathered_[c * width + i] = row(free[i])[first + c];
      add_gram(gathered_, count, m, width, 0, m, 1, matrix_);
    }
    for (Index i = 0; i < m; ++i) {
      matrix_[i * width + i] += 1 / steps[free[i]];
      multipliers_[i] = -dot(row(free[i]), d, p) - w[i];
    }
    if (!cholesky(matrix_, m, width, matrix_)) return false;
    substitute(matrix_, m, width, multipliers_);
    for (Index i = 0; i < m; ++i) add_scaled(d, multipliers_[i], row(free[i]), p);
    return true;
  }

  const BoxProblem& box_;
  Buffer<double> matrix_, gathered_, multipliers_;
};

}  // namespace pyclust::PYCLUST_LEVEL
