// The filter for CSR rows: each stored value meets all centres at once, one per lane.
#pragma once

#include "kmeans_filter.hpp"

namespace pyclust::PYCLUST_LEVEL {

template <class T>
class SparseFilter final : public Filter {
 public:
  SparseFilter(const Rows<T>& rows, Index most)
      : Filter(rows, most), rows_(rows), row_(rows.d), centers_(rows.d * most + kSingles) {}

  void set_centers(const double* centers, Index k) override {
    constexpr int lanes = kLanes<double>;
    const Index d = rows_.d;
    k_ = k;
    Buffer<double> times(k);
    for (Index j = 0; j < k; ++j)
      times[j] = set_center_norm(j, rows_.center_norm(centers + j * d)) * rows_.scale;
    Index t = 0;
    // The last square of centres overlaps the one before it.
    for (; k >= lanes && t + lanes <= d; t += lanes)
      for (Index next = 0; next < k; next += lanes) {
        const Index j = min(next, k - lanes);
        Vec<double> square[lanes];
        for (int i = 0; i < lanes; ++i) square[i] = load(centers + (j + i) * d + t) * times[j + i];
        transpose(square);
        for (int i = 0; i < lanes; ++i) store(centers_ + (t + i) * k + j, square[i]);
      }
    for (Index j = 0; j < k; ++j)
      for (Index rest = t; rest < d; ++rest)
        centers_[rest * k + j] = centers[j * d + rest] * times[j];
  }

  void bound(const int32_t* picks, Index) override {
    Index longest = 0;
    for (int slot = 0; slot < kBatch; ++slot) {
      const Index begin = rows_.starts[picks[slot]], size = rows_.starts[picks[slot] + 1] - begin;
      const int32_t* columns = rows_.columns + begin;
      const T* values = rows_.data + begin;
      const double times = rows_.factor(picks[slot]) * rows_.scale;
      if (slot + 1 < kBatch) fetch(picks[slot + 1]);
      longest = max(longest, size);
      norms_[slot] = squared_norm(values, size, times) + floor_;
      for (Index t = 0; t < size; ++t) row_[t] = values[t] * times;
      if (k_ <= 4)
        multiply<4, 1>(columns, size, 0, slot);
      else
        for_each_group<4>(round_up(k_, kSingles) / kSingles, [&](Index first, auto count) {
          multiply<kSingles, count>(columns, size, first * kSingles, slot);
        });
    }
    set_longest_sum(longest);
    finish_in_place();
  }

 private:
  PYCLUST_INLINE void fetch(Index i) const {
    const Index begin = rows_.starts[i], size = rows_.starts[i + 1] - begin;
    prefetch(rows_.data + begin, size), prefetch(rows_.columns + begin, size);
  }

  // The row's products with Count vectors of centres. Lanes past the last centre are not used.
  template <int Lanes, int Count>
  PYCLUST_INLINE void multiply(const int32_t* columns, Index size, Index first, int slot) {
    const Index k = k_;
    const float *row = row_, *centers = centers_ + first;
    Vec<float, Lanes> even[Count] = {}, odd[Count] = {};
    const auto add = [&](auto* totals, Index t) {
      for (int v = 0; v < Count; ++v) {
        Vec<float, Lanes> some;
        std::memcpy(&some, centers + columns[t] * k + v * Lanes, sizeof some);
        totals[v] += row[t] * some;
      }
    };
    for (Index t = 1; t < size; t += 2) add(even, t - 1), add(odd, t);
    if (size % 2) add(even, size - 1);
    float products[Count * Lanes];
    for (int v = 0; v < Count; ++v) store(products + v * Lanes, even[v] + odd[v]);
    for (Index j = first; j < min(k, first + Count * Lanes); ++j)
      lower_[j * kBatch + slot] = products[j - first];
  }

  const Rows<T>& rows_;
  Buffer<float> row_;      // its stored values
  Buffer<float> centers_;  // d × k, times -2
};

}  // namespace pyclust::PYCLUST_LEVEL
