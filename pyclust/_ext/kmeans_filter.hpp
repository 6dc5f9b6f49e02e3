// Fast, certain bounds on the squared distances from a batch of rows to every centre.
//
// They are |x|² + |c|² - 2 x·c in float32, less the most that rounding can have added. The dense
// and the sparse filter differ only in how they come by the products.
#pragma once

#include "kmeans_rows.hpp"
#include "tile.hpp"

namespace pyclust::PYCLUST_LEVEL {

using Singles = Vec<float>;
using Ints = IntVec<float>;
constexpr int kSingles = kLanes<float>, kBatch = kTileVectors * kSingles;
constexpr float kFar = 1e30f;  // a squared length that is no longer trusted in float32

// Like min and max, which GCC makes a comparison and a blend wherever it can share the comparison.
#ifdef __x86_64__
PYCLUST_INLINE Singles least(Singles a, Singles b) { return PYCLUST_X86(min_ps)(a, b); }
PYCLUST_INLINE Singles greatest(Singles a, Singles b) { return PYCLUST_X86(max_ps)(a, b); }
#else
PYCLUST_INLINE Singles least(Singles a, Singles b) { return min(a, b); }
PYCLUST_INLINE Singles greatest(Singles a, Singles b) { return max(a, b); }
#endif

// Bit i is set where lane i of a comparison holds.
PYCLUST_INLINE uint64_t lane_bits(Ints holds) {
  return less_bits((Singles)(holds & (Ints)splat(-1.f)), Singles{});
}
PYCLUST_INLINE uint64_t first_bits(Index count) { return ~uint64_t(0) >> (64 - count); }

class Filter {
 public:
  virtual void set_centers(const double* centers, Index k) = 0;

  // Bounds the rows picks[0], …, picks[kBatch - 1], which are in ascending order. The `n_next`
  // picks after them will be wanted soon.
  virtual void bound(const int32_t* picks, Index n_next) = 0;

  // Gives up products that are coarser than float32, where they leave too many close calls.
  void sharpen() { product_error_ = 0; }

  // The batch's lower bounds for centre j. Those past the last centre are infinite.
  const float* lower(Index j) const { return lower_ + j * kBatch; }

  // Upper bounds for the rows from `slot` on, given the lower ones for the centres `labels`.
  PYCLUST_INLINE Singles upper(Index slot, Singles lower, Ints labels) const {
    Singles length;
    for (int lane = 0; lane < kSingles; ++lane) length[lane] = center_lengths_[labels[lane]];
    const Singles norm = load(norms_ + slot);
    if (product_error_) lower += 4 * product_error_ * sqrt(norm) * length;
    return upper_from(lower, norm, length * length);
  }

 protected:
  // Room for `most` centres.
  Filter(const Layout& rows, Index most)
      : floor_(rows.factors ? 1e-24f : 1e-34f),
        center_norms_(most),
        center_lengths_(most),
        lower_(round_up(most, kSingles) * kBatch) {
    for (Index i = most * kBatch; i < round_up(most, kSingles) * kBatch; ++i)
      lower_[i] = kInfinity<float>;
  }

  // Returns what the centre's values are to be multiplied by. One that float32 cannot hold keeps
  // only a distance that is too small, yet far.
  double set_center_norm(Index j, double norm) {
    const bool is_near = norm < 1e36;
    center_norms_[j] = is_near ? norm + floor_ : 1e35;
    center_lengths_[j] = __builtin_sqrtf(center_norms_[j]);
    return is_near ? -2 : 0;
  }

  void set_longest_sum(Index terms) { error_ = (terms + 12) * 0x1p-23f; }

  // A row's share of the lower bound, and a centre's.
  template <class V>
  PYCLUST_INLINE V row_share(V norm) const {
    return norm * (1 - error_) - 3 * floor_;
  }
  float center_share(Index j) const { return center_norms_[j] * (1 - error_); }

  template <class V>
  PYCLUST_INLINE V upper_from(V lower, V norm, V center_norm) const {
    const V bound = lower + 2 * (error_ * (norm + center_norm) + floor_);
    return ((bound < kFar) & (norm < kFar)) ? bound : kInfinity<float> - V{};
  }

  // Stores the bounds of Count centres from `first` on; product(r, v) is at most their -2 x·c.
  template <int Count, class Product>
  PYCLUST_INLINE void finish(Index first, Product product) {
    Singles rows[kTileVectors];
    float centers[Count];
    for (int v = 0; v < kTileVectors; ++v) rows[v] = row_share(load(norms_ + v * kSingles));
    for (int r = 0; r < Count; ++r) centers[r] = center_share(first + r);
    float* out = lower_ + first * kBatch;
    PYCLUST_UNROLL
    for (int r = 0; r < Count; ++r) {
      PYCLUST_UNROLL
      for (int v = 0; v < kTileVectors; ++v)
        store(out + r * kBatch + v * kSingles, (centers[r] + rows[v]) + product(r, v));
    }
  }

  // Turns products that stand in the place of the bounds into them.
  void finish_in_place() {
    for (Index j = 0; j < k_; ++j)
      finish<1>(j, [&](int, int v) { return load(lower(j) + v * kSingles); });
  }

  const float floor_;  // covers underflow, and the rounding of a row times its factor
  Index k_ = 0;
  float error_ = 0;          // of float32, relative to |x|² + |c|²
  float product_error_ = 0;  // of a coarser x·c, relative to |x| |c|
  Buffer<float> center_norms_, center_lengths_, lower_;
  alignas(64) float norms_[kBatch];  // of the batch's rows, plus the floor
};

}  // namespace pyclust::PYCLUST_LEVEL
