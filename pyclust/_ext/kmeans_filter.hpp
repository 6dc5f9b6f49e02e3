// Fast, certain bounds on the squared distances from a batch of rows to every centre.
//
// They come from |x|² + |c|² - 2 x·c in float32, less the most that rounding can have added. Wide
// dense rows take x·c from 16-bit integers instead, of which x86 multiplies twice as many at once.
#pragma once

#include "kmeans_rows.hpp"
#include "tile.hpp"

namespace pyclust::PYCLUST_LEVEL {

using Singles = Vec<float>;
using Ints = IntVec<float>;
constexpr int kSingles = kLanes<float>, kBatch = kTileVectors * kSingles;

#ifdef __x86_64__
constexpr bool kHasPairProducts = true;
// Each lane holds two 16-bit integers.
PYCLUST_INLINE Ints add_pair_products(Ints total, Ints a, Ints b) {
  using Register = Vec<long long>;
  total += (Ints)PYCLUST_X86(madd_epi16)((Register)a, (Register)b);
  asm("" : "+v"(total));  // Otherwise GCC reorders the sums, and runs out of registers.
  return total;
}
// GCC compiles min and max to a comparison and a blend where it can share the comparison.
PYCLUST_INLINE Singles least(Singles a, Singles b) { return PYCLUST_X86(min_ps)(a, b); }
PYCLUST_INLINE Singles greatest(Singles a, Singles b) { return PYCLUST_X86(max_ps)(a, b); }
#else
constexpr bool kHasPairProducts = false;
PYCLUST_INLINE Ints add_pair_products(Ints total, Ints, Ints) { return total; }
PYCLUST_INLINE Singles least(Singles a, Singles b) { return min(a, b); }
PYCLUST_INLINE Singles greatest(Singles a, Singles b) { return max(a, b); }
#endif

template <class T>
class Filter {
 public:
  // Room for `most` centres.
  Filter(const Rows<T>& rows, Index most)
      : rows_(rows),
        d_(rows.d),
        stride_(round_up(d_, 2 * kSingles)),
        may_round_(kHasPairProducts && !rows.is_sparse() && d_ >= 24 && d_ <= 8192 && most >= 24),
        floor_(rows.factors ? 1e-24f : 1e-34f),
        origin_(rows.is_sparse() ? 0 : stride_),
        panel_(rows.is_sparse() ? 0 : (d_ + 1) * kBatch),
        centers_(rows.is_sparse() ? d_ * round_up(most, kSingles) : most * stride_),
        center_pairs_(may_round_ ? most * stride_ / 2 : 0),
        center_norms_(most),
        center_lengths_(most),
        lower_(most * kBatch) {
    if (!rows.is_sparse()) choose_origin();
  }

  void set_centers(const double* centers, Index k) {
    k_ = k, rounds_ = may_round_;
    if (rows_.is_sparse())
      pack_panel<double>(centers, k, d_, 0, round_up(k, kSingles), centers_.data(),
                         [&](Index, Vec<double> c) { return c * (-2 * rows_.scale); });
    for (Index j = 0; j < k; ++j) set_center(j, centers + j * d_);
  }

  // Gives up the 16-bit products, for data on which they leave too many close calls.
  void sharpen() { rounds_ = false; }

  // Bounds the rows picks[0], …, picks[kBatch - 1], which are in ascending order.
  void bound(const int32_t* picks) {
    if (rows_.is_sparse()) return bound_sparse(picks);
    const bool fits_float = !rows_.factors && rows_.scale > 1e-30 && rows_.scale < 1e30;
    fits_float ? pack<T>(picks) : pack<double>(picks);
    measure_panel();
    rounds_ ? bound_rounded() : bound_dense();
  }

  // The batch's lower bounds for centre j.
  const float* lower(Index j) const { return lower_ + j * kBatch; }

  // Upper bounds for the rows from `slot` on, given the lower ones for the centres `labels`.
  PYCLUST_INLINE Singles upper(Index slot, Singles lower, Ints labels) const {
    Singles length;
    for (int lane = 0; lane < kSingles; ++lane) length[lane] = center_lengths_[labels[lane]];
    const Singles norm = load(norms_ + slot);
    Singles bound = lower + 2 * (error_ * (norm + length * length) + floor_);
    if (rounds_) bound += 4 * rounding_error() * sqrt(norm) * length;
    return (bound < kFar) & (norm < kFar) ? bound : splat(kInfinity<float>);
  }

 private:
  static constexpr float kFar = 1e30f;          // a squared length that is not trusted in float32
  static constexpr float kLength = 32000;       // of every vector that is rounded to integers
  static constexpr float kRounder = 0x1.8p23f;  // a sum with it has an integer in its low bits

  // Of a squared distance from `terms` products, relative to |x|² + |c|².
  static float float_error(Index terms) { return (terms + 12) * 0x1p-23f; }
  // Of x·c from integers, relative to |x| |c|.
  float rounding_error() const { return 1.05f * __builtin_sqrtf(d_) / kLength; }

  // Errors grow with the distance from the origin, so put it among the rows.
  void choose_origin() {
    const Index count = min<Index>(rows_.n, min<Index>(64, 8 + d_));
    const Buffer<double> zero(d_);
    for (Index i = 0; i < count; ++i) rows_.add(i * rows_.n / count, 1.0 / count, zero, origin_);
    for (Index t = 0; t < d_; ++t) origin_[t] = T(origin_[t]);
  }

  void set_center(Index j, const double* center) {
    const double scale = rows_.scale;
    const double norm = rows_.is_sparse() ? squared_norm(center, d_, scale)
                                          : squared_gap(center, origin_, d_, scale);
    // A centre that float32 cannot hold keeps only a distance that is too small, yet far.
    const bool is_near = norm < 1e36;
    center_norms_[j] = is_near ? norm + floor_ : 1e35;
    center_lengths_[j] = __builtin_sqrtf(center_norms_[j]);
    if (rows_.is_sparse()) {
      for (Index t = 0; !is_near && t < d_; ++t) centers_[t * round_up(k_, kSingles) + j] = 0;
      return;
    }
    float* scaled = centers_ + j * stride_;
    const double times = is_near ? -2 * scale : 0;
    for (Index t = 0; t < d_; ++t) scaled[t] = (center[t] - origin_[t]) * times;
    if (!rounds_) return;
    const float stretch = kLength / (2 * center_lengths_[j]);
    int16_t* rounded = reinterpret_cast<int16_t*>(center_pairs_ + j * stride_ / 2);
    for (Index t = 0; t < d_; t += kSingles)
      store(rounded + t, (Ints)(load(scaled + t) * stretch + kRounder));
  }

  // Fills the panel with one row per lane, less the origin, which is subtracted in type Math.
  template <class Math>
  void pack(const int32_t* picks) {
    constexpr int lanes = kLanes<Math>;
    const Index d = d_;
    const Math scale = rows_.scale;
    const double* origin = origin_;
    for (int slot = 0; slot < kBatch; slot += lanes, picks += lanes) {
      const T* x[lanes];
      Vec<Math> factors = splat<Math>(1);
      for (int i = 0; i < lanes; ++i) x[i] = rows_.data + picks[i] * d;
      for (int i = 0; rows_.factors && i < lanes; ++i) factors[i] = rows_.factors[picks[i]];
      float* panel = panel_ + slot;
      const auto emit = [&](Index t, Vec<Math> values) {
        store(panel + t * kBatch, (values * factors - Math(origin[t])) * scale);
      };
      Index t = 0;
      // A load may run on into the next rows, but not past the last.
      for (; t < d && picks[lanes - 1] * d + t + lanes <= rows_.n * d; t += lanes) {
        Vec<Math> square[lanes];
        PYCLUST_UNROLL
        for (int i = 0; i < lanes; ++i) square[i] = load_as<Math>(x[i] + t);
        transpose(square);
        PYCLUST_UNROLL
        for (int i = 0; i < lanes; ++i)
          if (t + i < d) emit(t + i, square[i]);
      }
      for (; t < d; ++t) {
        Vec<Math> values;
        for (int i = 0; i < lanes; ++i) values[i] = x[i][t];
        emit(t, values);
      }
    }
  }

  void measure_panel() {
    Singles norms[kTileVectors] = {};
    for (Index t = 0; t < d_; ++t)
      for (int v = 0; v < kTileVectors; ++v)
        norms[v] += square(load(panel_ + t * kBatch + v * kSingles));
    for (int v = 0; v < kTileVectors; ++v) store(norms_ + v * kSingles, norms[v] + floor_);
    set_error(d_);
  }

  void set_error(Index terms) {
    error_ = float_error(terms);
    for (int slot = 0; slot < kBatch; slot += kSingles)
      store(least_norms_ + slot, load(norms_ + slot) * (1 - error_) - 3 * floor_);
  }

  // Stores the bounds of Count centres from `first` on; product(r, v) is at most their -2 x·c.
  template <int Count, class Product>
  PYCLUST_INLINE void finish(Index first, Product product) {
    float* out = lower_ + first * kBatch;
    const float* norms = center_norms_ + first;
    const float shrink = 1 - error_;
    PYCLUST_UNROLL
    for (int v = 0; v < kTileVectors; ++v) {
      const Singles row_norms = load(least_norms_ + v * kSingles);
      PYCLUST_UNROLL
      for (int r = 0; r < Count; ++r)
        store(out + r * kBatch + v * kSingles,
              (splat(norms[r]) * shrink + row_norms) + product(r, v));
    }
  }

  void bound_dense() {
    for_each_group<kTileRows>(k_, [&](Index first, auto count) {
      Tile<float, count, kTileVectors> tile;
      tile.fold(centers_ + first * stride_, stride_, 1, panel_, kBatch, d_);
      finish<count>(first, [&](int r, int v) { return tile.at[r][v]; });
    });
  }

  void bound_rounded() {
    const Index n_pairs = (d_ + 1) / 2;
    int32_t* pairs = reinterpret_cast<int32_t*>(panel_.data());  // overwrites what it has read
    Singles units[kTileVectors], stretch[kTileVectors];
    for (int v = 0; v < kTileVectors; ++v) {
      const Singles length = sqrt(load(norms_ + v * kSingles));
      stretch[v] = kLength / length, units[v] = length * (2 / (kLength * kLength));
    }
    for (Index t = 0; t < n_pairs; ++t)
      for (int v = 0; v < kTileVectors; ++v) {
        const auto rounded = [&](Index feature) {
          const Singles x = load(panel_ + feature * kBatch + v * kSingles);
          return (Vec<uint32_t>)(x * stretch[v] + kRounder);
        };
        store(pairs + t * kBatch + v * kSingles, (rounded(2 * t) & 0xffff) | rounded(2 * t + 1)
                                                                                 << 16);
      }
    const float slack = rounding_error() * kLength * kLength;
    for_each_group<kTileRows>(k_, [&](Index first, auto count) {
      Tile<int32_t, count, kTileVectors> tile;
      tile.fold(center_pairs_ + first * stride_ / 2, stride_ / 2, 1, pairs, kBatch, n_pairs,
                [](Ints total, Ints a, Ints b) { return add_pair_products(total, a, b); });
      const float* lengths = center_lengths_ + first;
      finish<count>(first, [&](int r, int v) {
        return (__builtin_convertvector(tile.at[r][v], Singles) - slack) * units[v] * lengths[r];
      });
    });
  }

  void bound_sparse(const int32_t* picks) {
    const Index width = round_up(k_, kSingles);
    Index longest = 0;
    for (int slot = 0; slot < kBatch; ++slot) {
      const Index begin = rows_.starts[picks[slot]], end = rows_.starts[picks[slot] + 1];
      const double times = rows_.factor(picks[slot]) * rows_.scale;
      longest = max(longest, end - begin);
      norms_[slot] = squared_norm(rows_.data + begin, end - begin, times) + floor_;
      for_each_group<4>(width / kSingles, [&](Index first, auto count) {
        Singles products[count] = {};
        const float* centers = centers_ + first * kSingles;
        for (Index t = begin; t < end; ++t)
          for (int v = 0; v < count; ++v)
            products[v] += float(rows_.data[t] * times) *
                           load(centers + rows_.columns[t] * width + v * kSingles);
        float values[count * kSingles];
        std::memcpy(values, products, sizeof values);
        for (Index j = first * kSingles; j < min(k_, (first + count) * kSingles); ++j)
          lower_[j * kBatch + slot] = values[j - first * kSingles];
      });
    }
    set_error(longest);
    for (Index j = 0; j < k_; ++j)
      finish<1>(j, [&](int, int v) { return load(lower(j) + v * kSingles); });
  }

  const Rows<T>& rows_;
  const Index d_, stride_;
  const bool may_round_;
  const float floor_;  // covers underflow, and the rounding of a row times its factor
  Index k_ = 0;
  bool rounds_ = false;
  float error_ = 0;
  Buffer<double> origin_;
  Buffer<float> panel_, centers_;  // the latter times -2, and transposed if the rows are sparse
  Buffer<int32_t> center_pairs_;
  Buffer<float> center_norms_, center_lengths_, lower_;
  alignas(64) float norms_[kBatch], least_norms_[kBatch];
};

}  // namespace pyclust::PYCLUST_LEVEL
