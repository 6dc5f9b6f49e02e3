// Turns rough guesses into planes that hold many rows. Each lane works on its own candidate.
#pragma once

#include "tile.hpp"

namespace pyclust {
namespace PYCLUST_LEVEL {

template <class T>
class Candidates {
  using V = Vec<T>;
  static constexpr Index kChunk = 128;

 public:
  // The rows end in a 1. Lane i of plane[j] is coordinate j of candidate i.
  Candidates(const T* rows, Index n, Index p)
      : plane(p), rows_(rows), n_(n), p_(p), weights_(n), scaled_(kChunk), gram_(p * p), next_(p) {}

  Buffer<V> plane;

  // Weights the `count` rows nearest to each lane's `anchor`, and no others.
  void weigh_neighbors(const V* anchor, V count) {
    V low = {}, high = {};
    for (Index row = 0; row < n_; ++row) {
      V square = {};
      for (Index j = 0; j < p_ - 1; ++j) {
        const V gap = rows_[row * p_ + j] - anchor[j];
        square += gap * gap;
      }
      weights_[row] = square, high = max(high, square);
    }
    for (int halving = 0; halving < 9; ++halving) {
      const V middle = (3 * low + high) / 4;
      IntVec<T> within = {};
      for (Index row = 0; row < n_; ++row) within -= weights_[row] <= middle;
      const auto enough = __builtin_convertvector(within, V) >= count;
      high = enough ? middle : high, low = enough ? low : middle;
    }
    for (Index row = 0; row < n_; ++row) weights_[row] = weights_[row] <= high ? splat(T(1)) : V{};
  }

  // Tukey's biweight of each row's distance, which is zero beyond `width`.
  void weigh_slab(V width) {
    const V inverse = 1 / width;
    for_each_value([&](Index row, V value) {
      const V ratio = value * inverse, room = max(1 - ratio * ratio, V{});
      weights_[row] = room * room;
    });
  }

  // Σ min(1, (|value| × scale × row_scales[row])^(2^n_squarings)).
  V loss(V scale, const T* row_scales, int n_squarings) const {
    V total = {};
    for_each_value([&](Index row, V value) {
      V ratio = min(abs(value * scale * row_scales[row]), splat(T(1)));
      ratio = max(ratio, splat(T(0.01)));  // A high power of less would be slow to underflow.
      for (int i = 0; i < n_squarings; ++i) ratio *= ratio;
      total += ratio;
    });
    return total;
  }

  // Moves each plane `stride` times the way to the weighted fit, by inverse iteration.
  void refit(int n_iterations, V stride) {
    accumulate_gram();
    factor_gram();
    const Index d = p_ - 1;
    while (n_iterations--) {
      for (Index j = 0; j < p_; ++j) next_[j] = j < d ? plane[j] : V{};
      solve(next_);
      normalize(next_);
      for (Index j = 0; j < p_; ++j) plane[j] += stride * (next_[j] - plane[j]);
      normalize(plane);
    }
  }

 private:
  static const T* as_panel(const V* vectors) { return reinterpret_cast<const T*>(vectors); }

  template <class Visit>
  PYCLUST_INLINE void for_each_value(Visit visit) const {
    for_each_group<4>(n_, [&](Index first, auto count) {
      Tile<T, count, 1> values;
      values.fold(rows_ + first * p_, p_, 1, as_panel(plane), kLanes<T>, p_);
      for (int i = 0; i < count; ++i) visit(first + i, values.at[i][0]);
    });
  }

  void accumulate_gram() {
    if (p_ == 3) return accumulate_small_gram<3>();
    if (p_ == 4) return accumulate_small_gram<4>();
    for (Index i = 0; i < p_ * p_; ++i) gram_[i] = V{};
    for (Index first = 0; first < n_; first += kChunk) {
      const Index count = min(kChunk, n_ - first);
      const T* chunk = rows_ + first * p_;
      for (Index i = 0; i < p_; ++i) {
        for (Index r = 0; r < count; ++r) scaled_[r] = weights_[first + r] * chunk[r * p_ + i];
        for_each_group<12>(i + 1, [&](Index j, auto size) {
          // Two halves at once, so that a narrow tile does not wait on its own additions.
          Tile<T, size, 1> even, odd;
          for (Index r = 0; r + 1 < count; r += 2) {
            even.fold(chunk + r * p_ + j, 1, 0, as_panel(scaled_ + r), 0, 1);
            (size * 2 + 2 < kRegisters ? odd : even)
                .fold(chunk + (r + 1) * p_ + j, 1, 0, as_panel(scaled_ + r + 1), 0, 1);
          }
          for (int s = 0; s < size; ++s) gram_[i * p_ + j + s] += even.at[s][0] + odd.at[s][0];
        });
      }
    }
  }

  // For lines and for planes in space, the whole matrix fits in registers.
  template <int P>
  void accumulate_small_gram() {
    V gram[P][P] = {};
    for (Index row = 0; row < n_; ++row) {
      const T* x = rows_ + row * P;
      PYCLUST_UNROLL
      for (int i = 0; i < P; ++i) {
        const V scaled = i < P - 1 ? weights_[row] * x[i] : weights_[row];
        PYCLUST_UNROLL
        for (int j = 0; j <= i; ++j) gram[i][j] += j < P - 1 ? scaled * x[j] : scaled;
      }
    }
    std::memcpy(gram_.data(), gram, sizeof gram);
  }

  // Cholesky in place, keeping the reciprocals of the diagonal. Exact planes make the matrix
  // singular, hence the ridge.
  void factor_gram() {
    V trace = {};
    for (Index i = 0; i < p_; ++i) trace += gram_[i * p_ + i];
    const V ridge = T(2e-6) * trace + T(1e-6);
    for (Index i = 0; i < p_; ++i)
      for (Index j = 0; j <= i; ++j) {
        V rest = gram_[i * p_ + j];
        for (Index t = 0; t < j; ++t) rest -= gram_[i * p_ + t] * gram_[j * p_ + t];
        gram_[i * p_ + j] = j < i ? rest * gram_[j * p_ + j] : 1 / sqrt(max(rest, V{}) + ridge);
      }
  }

  void solve(V* x) const {
    for (Index i = 0; i < p_; ++i) {
      for (Index j = 0; j < i; ++j) x[i] -= gram_[i * p_ + j] * x[j];
      x[i] *= gram_[i * p_ + i];
    }
    for (Index i = p_ - 1; i >= 0; --i) {
      for (Index j = i + 1; j < p_; ++j) x[i] -= gram_[j * p_ + i] * x[j];
      x[i] *= gram_[i * p_ + i];
    }
  }

  void normalize(V* x) const {
    V square = splat(T(1e-30));
    for (Index j = 0; j < p_ - 1; ++j) square += x[j] * x[j];
    const V inverse = 1 / sqrt(square);
    for (Index j = 0; j < p_; ++j) x[j] *= inverse;
  }

  const T* rows_;
  const Index n_, p_;
  Buffer<V> weights_, scaled_, gram_, next_;
};

// `planes` holds one candidate per column, in a multiple of 16 columns; n is even. Each is laid
// through its anchor, along that many `neighbors` if any, then refitted to slabs around itself.
// Its loss is then measured in units where a step of one along column j is 1 / stretch[j] long.
template <class T>
void polish_planes(const T* rows, Index n, Index p, T* planes, const T* anchors, const T* neighbors,
                   Index n_planes, const T* widths, Index n_widths, const T* stretch,
                   const T* row_scales, int n_squarings, T* losses) {
  Candidates<T> candidates(rows, n, p);
  Buffer<Vec<T>> anchor(p);
  for (Index first = 0; first < n_planes; first += kLanes<T>) {
    for (Index j = 0; j < p; ++j) {
      candidates.plane[j] = load(planes + j * n_planes + first);
      anchor[j] = load(anchors + j * n_planes + first);
    }
    const auto count = load(neighbors + first);
    if (less_bits(Vec<T>{}, count)) {
      candidates.weigh_neighbors(anchor, count);
      candidates.refit(4, count > 0 ? splat(T(1)) : Vec<T>{});
    }
    candidates.plane[p - 1] = Vec<T>{};
    for (Index j = 0; j < p - 1; ++j) candidates.plane[p - 1] -= candidates.plane[j] * anchor[j];
    for (Index step = 0; step < n_widths; ++step) {
      candidates.weigh_slab(load(widths + step * n_planes + first));
      // Rows of other planes hold a slab back, so all but the last steps overshoot.
      candidates.refit(1, splat(T(step + 2 < n_widths ? 1.8 : 1)));
    }
    for (Index j = 0; j < p; ++j) store(planes + j * n_planes + first, candidates.plane[j]);
    Vec<T> square = {};
    for (Index j = 0; j < p - 1; ++j) {
      const auto slope = candidates.plane[j] * stretch[j];
      square += slope * slope;
    }
    // A slab that lost all its rows has no slope left.
    const auto loss = candidates.loss(1 / sqrt(square), row_scales, n_squarings);
    store(losses + first, square > 0 ? loss : splat(kInfinity<T>));
  }
}

}  // namespace PYCLUST_LEVEL

PYCLUST_PASS(polish_planes)

}  // namespace pyclust
