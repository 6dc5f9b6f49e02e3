// The filter for dense rows: a batch becomes a panel with one row per lane, and meets the centres
// in register tiles. Wide rows are first rounded to 16-bit integers, of which x86 multiplies twice
// as many at once.
#pragma once

#include "kmeans_filter.hpp"

namespace pyclust::PYCLUST_LEVEL {

#ifdef __x86_64__
constexpr bool kHasPairProducts = true;
// Each lane holds two 16-bit integers.
PYCLUST_INLINE Ints add_pair_products(Ints total, Ints a, Ints b) {
  total += (Ints)PYCLUST_X86(madd_epi16)((Vec<long long>)a, (Vec<long long>)b);
  asm("" : "+v"(total));  // Otherwise GCC reorders the sums, and runs out of registers.
  return total;
}
#else
constexpr bool kHasPairProducts = false;
PYCLUST_INLINE Ints add_pair_products(Ints total, Ints, Ints) { return total; }
#endif

template <class T>
class DenseFilter final : public Filter {
 public:
  DenseFilter(const Rows<T>& rows, Index most)
      : Filter(rows, most),
        rows_(rows),
        d_(rows.d),
        stride_(round_up(d_, 2 * kSingles)),
        may_round_(kHasPairProducts && d_ >= 24 && d_ <= 8192 && most >= 24),
        fits_own_type_(!rows.factors && rows.scale > 1e-30 && rows.scale < 1e30),
        origin_(d_),
        scaled_origin_(stride_),
        own_origin_(stride_),
        row_(stride_),
        panel_(stride_ * kBatch),
        centers_(most * stride_),
        center_pairs_(may_round_ ? most * stride_ / 2 : 0) {
    set_longest_sum(d_);
    // Errors grow with the distance from the origin, so put it among the rows.
    const Index count = min<Index>(rows.n, min<Index>(64, 8 + d_));
    const Buffer<double> zero(d_);
    for (Index i = 0; i < count; ++i) rows.add(i * rows.n / count, 1.0 / count, zero, origin_);
    for (Index t = 0; t < d_; ++t) {
      origin_[t] = T(origin_[t]);
      own_origin_[t] = scaled_origin_[t] = origin_[t] * rows.scale;
    }
  }

  void set_centers(const double* centers, Index k) override {
    k_ = k;
    product_error_ = may_round_ ? 1.05f * __builtin_sqrtf(d_) / kLength : 0;
    for (Index j = 0; j < k; ++j, centers += d_) {
      const double norm = squared_gap(centers, origin_, d_, rows_.scale);
      const double times = set_center_norm(j, norm) * rows_.scale;
      float* center = centers_ + j * stride_;
      for (Index t = 0; t < d_; ++t) center[t] = (centers[t] - origin_[t]) * times;
      if (!may_round_) continue;
      const float stretch = kLength / (2 * center_lengths_[j]);
      int16_t* rounded = reinterpret_cast<int16_t*>(center_pairs_ + j * stride_ / 2);
      for (Index t = 0; t < d_; t += kSingles)
        store(rounded + t, round(load(center + t) * stretch));
    }
  }

  void bound(const int32_t* picks, Index n_next) override {
    next_ = picks + kBatch, n_next_ = n_next;
    if (k_ <= 6 && d_ >= 96) return bound_row_by_row(picks);  // too few centres to repay a panel
    fits_own_type_ ? pack(picks, own_origin_.data()) : pack(picks, scaled_origin_.data());
    Singles norms[kTileVectors] = {};
    for (Index t = 0; t < d_; ++t)
      for (int v = 0; v < kTileVectors; ++v)
        norms[v] += square(load(panel_ + t * kBatch + v * kSingles));
    for (int v = 0; v < kTileVectors; ++v) store(norms_ + v * kSingles, norms[v] + floor_);
    if (product_error_) return bound_rounded();
    for_each_tile([&](Index first, auto count) {
      Tile<float, count, kTileVectors> tile;
      tile.fold(centers_ + first * stride_, stride_, 1, panel_, kBatch, d_);
      finish<count>(first, [&](int r, int v) { return tile.at[r][v]; });
    });
  }

  // GCC drops a call that only prefetches, unless it is inlined.
  PYCLUST_INLINE void fetch(Index i) const { prefetch(rows_.data + i * d_, d_); }

  // Makes row i the one that `lower_for` and `upper_for` bound.
  void hold(Index i) {
    fits_own_type_ ? center_row(i, own_origin_.data()) : center_row(i, scaled_origin_.data());
    row_norm_ = row_times(row_) + floor_;
  }
  PYCLUST_INLINE float lower_for(Index j) const {
    return (row_share(row_norm_) + center_share(j)) + row_times(centers_ + j * stride_);
  }
  float upper_for(Index j) const { return upper_from(lower_for(j), row_norm_, center_norms_[j]); }

 private:
  static constexpr float kLength = 32000;  // of every vector that is rounded to integers

  // The nearest integers, in the low 16 bits of each lane.
  static Vec<uint32_t> round(Singles values) { return (Vec<uint32_t>)(values + 0x1.8p23f); }

  template <class Math>
  PYCLUST_INLINE void center_row(Index i, const Math* origin) {
    const T* x = rows_.data + i * d_;
    const Math factor = rows_.factor(i) * rows_.scale;
    float* __restrict row = row_;
    const Index d = d_;
    Index t = 0;
    for (; t + kLanes<Math> <= d; t += kLanes<Math>)
      store(row + t, load_as<Math>(x + t) * factor - load(origin + t));
    for (; t < d; ++t) row[t] = x[t] * factor - origin[t];
  }

  PYCLUST_INLINE float row_times(const float* other) const {
    Singles totals[4] = {};
    const auto add = [&](Index t, auto count) {
      for (int v = 0; v < count; ++v)
        totals[v] += load(row_ + (t + v) * kSingles) * load(other + (t + v) * kSingles);
    };
    for_each_group<4>(stride_ / kSingles, add);
    return sum_lanes((totals[0] + totals[1]) + (totals[2] + totals[3]));
  }

  // Fetches the next batch a little with each tile, so that memory and arithmetic overlap.
  template <class Visit>
  PYCLUST_INLINE void for_each_tile(Visit visit) {
    const Index share = round_up(kBatch * kTileRows, k_) / k_;
    Index fetched = 0;
    for_each_group<kTileRows>(k_, [&](Index first, auto count) {
      for (const Index end = min(fetched + share, n_next_); fetched < end;) fetch(next_[fetched++]);
      visit(first, count);
    });
  }

  void bound_row_by_row(const int32_t* picks) {
    for (int slot = 0; slot < kBatch; ++slot) {
      hold(picks[slot]);
      if (slot + 2 < kBatch + n_next_) fetch(picks[slot + 2]);
      norms_[slot] = row_norm_;
      for (Index j = 0; j < k_; ++j) lower_[j * kBatch + slot] = lower_for(j);
    }
  }

  // Fills the panel with one row per lane, less the origin, which is subtracted in type Math.
  template <class Math>
  void pack(const int32_t* picks, const Math* origin) {
    constexpr int lanes = kLanes<Math>;
    const Index d = d_;
    const Math scale = rows_.scale;
    const T* data = rows_.data;
    const double* row_factors = rows_.factors;
    const Index size = rows_.n * d;
    float* panel = panel_;
    for (int slot = 0; slot < kBatch; slot += lanes, picks += lanes, panel += lanes) {
      const T* x[lanes];
      Vec<Math> factors = splat(scale);
      for (int i = 0; i < lanes; ++i) x[i] = data + picks[i] * d;
      for (int i = 0; row_factors && i < lanes; ++i) factors[i] *= row_factors[picks[i]];
      const auto emit = [&](Index t, Vec<Math> values) {
        store(panel + t * kBatch, values * factors - origin[t]);
      };
      // With a constant count, the shuffles for the columns after it are compiled away. The panel
      // and the origin have room for a few too many.
      const auto emit_columns = [&](Index t, auto count) __attribute__((always_inline)) {
        Vec<Math> square[lanes];
        PYCLUST_UNROLL
        for (int i = 0; i < lanes; ++i) square[i] = load_as<Math>(x[i] + t);
        transpose(square);
        PYCLUST_UNROLL
        for (int i = 0; i < count.value; ++i) emit(t + i, square[i]);
      };
      Index t = 0;
      // A load may run on into the next rows, but not past the last.
      for (; t < d && picks[lanes - 1] * d + t + lanes <= size; t += lanes)
        if (d - t > lanes / 2)
          emit_columns(t, std::integral_constant<int, lanes>{});
        else if (d - t > lanes / 4)
          emit_columns(t, std::integral_constant<int, lanes / 2>{});
        else
          emit_columns(t, std::integral_constant<int, lanes / 4>{});
      for (; t < d; ++t) {
        Vec<Math> values;
        for (int i = 0; i < lanes; ++i) values[i] = x[i][t];
        emit(t, values);
      }
    }
  }

  void bound_rounded() {
    const Index n_pairs = (d_ + 1) / 2;
    Singles units[kTileVectors], stretch[kTileVectors];
    for (int v = 0; v < kTileVectors; ++v) {
      const Singles length = sqrt(load(norms_ + v * kSingles));
      stretch[v] = kLength / length, units[v] = length * (2 / (kLength * kLength));
    }
    float* panel = panel_;
    std::memset(panel + d_ * kBatch, 0, d_ % 2 * kBatch * sizeof(float));
    int32_t* pairs = reinterpret_cast<int32_t*>(panel);  // overwrites only what has been read
    for (Index t = 0; t < n_pairs; ++t)
      for (int v = 0; v < kTileVectors; ++v) {
        const float* x = panel + 2 * t * kBatch + v * kSingles;
        const auto low = round(load(x) * stretch[v]), high = round(load(x + kBatch) * stretch[v]);
        store(pairs + t * kBatch + v * kSingles, (low & 0xffff) | high << 16);
      }
    const float slack = product_error_ * kLength * kLength;
    for_each_tile([&](Index first, auto count) {
      Tile<int32_t, count, kTileVectors> tile;
      tile.fold(center_pairs_ + first * stride_ / 2, stride_ / 2, 1, pairs, kBatch, n_pairs,
                [](Ints total, Ints a, Ints b) { return add_pair_products(total, a, b); });
      const float* lengths = center_lengths_ + first;
      finish<count>(first, [&](int r, int v) {
        return (__builtin_convertvector(tile.at[r][v], Singles) - slack) * units[v] * lengths[r];
      });
    });
  }

  const Rows<T>& rows_;
  const Index d_, stride_;
  const bool may_round_, fits_own_type_;
  Buffer<double> origin_, scaled_origin_;
  Buffer<T> own_origin_;                 // the scaled one, in the rows' type
  Buffer<float> row_, panel_, centers_;  // less the origin; the centres times -2
  Buffer<int32_t> center_pairs_;
  const int32_t* next_ = nullptr;
  Index n_next_ = 0;
  float row_norm_ = 0;
};

}  // namespace pyclust::PYCLUST_LEVEL
