// The linear algebra of a Newton step for the box problem.
#pragma once

#include "box_gap.hpp"

namespace pyclust::PYCLUST_LEVEL {

constexpr Index kBatch = 96;  // rows or columns that are multiplied at a time

// The dot products among rows of F that have lately been free. Few rows join from step to step.
class RowProducts {
 public:
  explicit RowProducts(const BoxProblem& box)
      : box_(box), room_(min(box.n, box.p + box.p / 2)), width_(padded_width(room_)) {}

  // Writes those among m ≤ p rows to the upper triangle of `out`.
  void gather(const Index* rows, Index m, Index out_width, double* out) {
    learn(rows, m);
    for (Index i = 0; i < m; ++i) places_[i] = room_ - numbers_[rows[i]];
    for (Index i = 0; i < m; ++i)
      for (Index j = i; j < m; ++j) {
        const Index a = places_[i], b = places_[j];
        out[i * out_width + j] = products_[min(a, b) * width_ + max(a, b)];
      }
  }

 private:
  // Places fill from the last, so that the new products are whole rows of an upper triangle.
  void learn(const Index* rows, Index m) {
    Index n_new = 0;
    for (Index i = 0; i < m; ++i) n_new += !numbers_[rows[i]];
    if (n_known_ + n_new > room_) {
      std::memset(numbers_, 0, box_.n * sizeof(Index));
      std::memset(products_, 0, room_ * width_ * sizeof(double));
      n_known_ = 0, n_new = m;
    }
    const Index last = room_ - n_known_, first = last - n_new;
    n_known_ += n_new;
    for (Index i = 0, place = first; i < m; ++i)
      if (!numbers_[rows[i]]) places_[place] = rows[i], numbers_[rows[i]] = room_ - place++;
    for (Index column = 0; n_new && column < box_.p; column += kBatch) {
      const Index count = min(kBatch, box_.p - column);
      double* batch = columns_ + column * width_;
      for (Index place = first; place < last; ++place)
        for (Index c = 0; c < count; ++c)
          batch[c * width_ + place] = box_.rows[places_[place] * box_.p + column + c];
      add_gram(batch, count, room_, width_, first, last, 1, products_);
    }
  }

  const BoxProblem& box_;
  const Index room_, width_;
  Index n_known_ = 0;
  Buffer<Index> numbers_{box_.n};  // a known row's place, counted from the end and from 1
  Buffer<Index> places_{room_};
  Buffer<double> columns_{box_.p * width_}, products_{room_ * width_};
};

// Solves (I + FᵀSF) d = −r − FᵀSw, where F has only the free rows and S is their diagonal of step
// sizes. Fewer free rows than columns give a system as small as their number.
class NewtonSystem {
 public:
  explicit NewtonSystem(const BoxProblem& box)
      : box_(box),
        matrix_(min(box.n, box.p) * padded_width(min(box.n, box.p))),
        gathered_(box.n > box.p ? kBatch * padded_width(box.p) : 0),
        multipliers_(box.p),
        products_(box) {}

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
    products_.gather(free, m, width, matrix_);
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
  RowProducts products_;
};

}  // namespace pyclust::PYCLUST_LEVEL
