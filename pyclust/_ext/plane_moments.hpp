// Weighted Gram matrices of [z 1] for groups of rows that arrive in any order.
#pragma once

#include "plane_rows.hpp"

namespace pyclust::PYCLUST_LEVEL {

// Adds zᵀz to the lower triangle of `gram`. Both are p columns wide, in rows of `width`.
inline void add_gram(const double* z, Index n, Index p, Index width, double* gram) {
  for_each_group<kTileRows>(p, [&](Index row, auto n_rows) {
    for_each_group<kTileVectors>((row + n_rows + kWide - 1) / kWide, [&](Index v0, auto n_vectors) {
      Tile<double, decltype(n_rows)::value, n_vectors> tile;
      tile.fold(z + row, 1, width, z + v0 * kWide, width, n);
      for (int i = 0; i < n_rows; ++i)
        for (int v = 0; v < n_vectors; ++v) {
          double* to = gram + (row + i) * width + (v0 + v) * kWide;
          store(to, load(to) + tile.at[i][v]);
        }
    });
  });
}

// Rows wait with their own group until there are enough to multiply in registers.
template <class T>
class Moments {
  static constexpr Index kBatch = 32;

 public:
  Moments(const PlaneRows<T>& rows, const double* weights, Index n_groups)
      : rows_(rows),
        weights_(weights),
        n_groups_(n_groups),
        p_(rows.d + 1),
        width_(round_up(p_, kWide)),
        counts_(n_groups),
        waiting_(n_groups * kBatch * width_),
        grams_(n_groups * p_ * width_) {}

  PYCLUST_INLINE void add(Index row, Index group) {
    const Index place = counts_[group]++ % kBatch, d = p_ - 1;
    double *batch = waiting_ + group * kBatch * width_, *z = batch + place * width_;
    const double root = weights_ ? __builtin_sqrt(weights_[row]) : 1;
    for (Index j = 0; j < d; j += kWide) store(z + j, rows_.chunk(row, j) * root);
    z[d] = root;
    if (place == kBatch - 1) add_gram(batch, kBatch, p_, width_, grams_ + group * p_ * width_);
  }

  void write(double* moments) {
    for (Index group = 0; group < n_groups_; ++group) {
      double *gram = grams_ + group * p_ * width_, *out = moments + group * p_ * p_;
      add_gram(waiting_ + group * kBatch * width_, counts_[group] % kBatch, p_, width_, gram);
      for (Index i = 0; i < p_; ++i)
        for (Index j = 0; j <= i; ++j) out[i * p_ + j] = out[j * p_ + i] = gram[i * width_ + j];
    }
  }

 private:
  const PlaneRows<T> rows_;
  const double* const weights_;
  const Index n_groups_, p_, width_;
  Buffer<uint64_t> counts_;
  Buffer<double> waiting_, grams_;
};

}  // namespace pyclust::PYCLUST_LEVEL
