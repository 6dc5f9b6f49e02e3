// Each row's nearest centre, exactly as float64 arithmetic finds it; ties go to the first.
#pragma once

#include "kmeans_filter.hpp"

namespace pyclust::PYCLUST_LEVEL {

// What a search knows of a batch of rows. A label of -1 marks a row with no finite distance.
struct Found {
  alignas(64) int32_t labels[kBatch];
  alignas(64) float nearest[kBatch];  // at least the distance to that centre
  alignas(64) float second[kBatch];   // at most the distance to any other
};

template <class T>
class Nearest {
 public:
  Nearest(const Rows<T>& rows, const double* centers, Index k)
      : rows_(rows), k_(k), exact_(rows, centers, k), filter_(rows, k) {
    filter_.set_centers(centers, k);
  }

  // Calls visit(picks, count, found) for each batch of the ascending `picks`, which has room for
  // kBatch more.
  template <class Visit>
  void search(int32_t* picks, Index n_picks, Visit visit) {
    for (Index i = n_picks; i < round_up(n_picks, kBatch); ++i) picks[i] = picks[n_picks - 1];
    for (Index first = 0; first < n_picks; first += kBatch) {
      const Index count = min<Index>(kBatch, n_picks - first);
      prefetch(picks + first + count, min<Index>(kBatch, n_picks - first - count));
      filter_.bound(picks + first);
      select(picks + first, count);
      visit(picks + first, count, found_);
      n_searched_ += count;
      if (n_rechecks_ * 24 > (n_searched_ + 256) * k_) filter_.sharpen();
    }
  }

 private:
  // Pruning leaves scattered rows, which the processor cannot foresee.
  void prefetch(const int32_t* picks, Index count) const {
    if (rows_.is_sparse() || count == 0 || picks[count - 1] - picks[0] < 2 * count) return;
    const Index step = 64 / sizeof(T), end = min(rows_.d, 8 * step);
    for (Index i = 0; i < count; ++i) {
      const T* row = rows_.data + picks[i] * rows_.d;
      for (Index t = 0; t < end; t += step) __builtin_prefetch(row + t);
      __builtin_prefetch(row + end - 1);
    }
  }

  void select(const int32_t* picks, Index count) {
    Singles best[kTileVectors], second[kTileVectors];
    Ints labels[kTileVectors] = {};
    for (int v = 0; v < kTileVectors; ++v) best[v] = second[v] = splat(kInfinity<float>);
    for (int32_t j = 0; j < k_; ++j) {
      PYCLUST_UNROLL
      for (int v = 0; v < kTileVectors; ++v) {
        const Singles lower = load(filter_.lower(j) + v * kSingles);
        labels[v] = lower < best[v] ? splat(j) : labels[v];
        second[v] = least(second[v], greatest(lower, best[v]));
        best[v] = least(lower, best[v]);
      }
    }
    uint64_t sure = 0;
    PYCLUST_UNROLL
    for (int v = 0; v < kTileVectors; ++v) {
      const int slot = v * kSingles;
      const Singles upper = filter_.upper(slot, best[v], labels[v]);
      sure |= uint64_t(less_bits(upper, second[v])) << slot;
      store(found_.labels + slot, labels[v]);
      store(found_.nearest + slot, upper);
      store(found_.second + slot, second[v]);
    }
    for_each_bit(~sure & ~uint64_t(0) >> (64 - count),
                 [&](int slot) { recheck(picks[slot], slot); });
  }

  // Settles a close call among the centres that the bounds cannot rule out.
  void recheck(Index i, int slot) {
    const float upper = found_.nearest[slot];
    double best = kInfinity<double>, second = best;
    float ruled_out = kInfinity<float>;
    int32_t label = -1;
    for (Index j = 0; j < k_; ++j) {
      const float lower = filter_.lower(j)[slot];
      if (lower > upper) {
        ruled_out = min(ruled_out, lower);
        continue;
      }
      const double distance = exact_(i, j);
      second = min(second, max(distance, best));
      if (distance < best) best = distance, label = j;
      ++n_rechecks_;
    }
    found_.labels[slot] = label;
    found_.nearest[slot] = best + 1e-34;
    found_.second[slot] = min<double>(min(second, 1e30), ruled_out);
  }

  const Rows<T>& rows_;
  const Index k_;
  const Exact<T> exact_;
  Filter<T> filter_;
  Found found_;
  Index n_searched_ = 0, n_rechecks_ = 0;
};

// Calls visit(picks, count, found) for the rows i of which wanted(i) holds.
template <class T, class Wanted, class Visit>
void search_rows(const Rows<T>& rows, const double* centers, Index k, Wanted wanted, Visit visit) {
  constexpr Index kChunk = 2048;  // picks that stay in the first-level cache
  int32_t picks[2 * kChunk + kBatch];
  Nearest<T> nearest(rows, centers, k);
  Index count = 0;
  for (Index first = 0; first < rows.n; first += kChunk) {
    const Index end = min(rows.n, first + kChunk);
    for (Index i = first; i < end; ++i) picks[count] = i, count += wanted(i);
    if (count >= kChunk || end == rows.n) nearest.search(picks, count, visit), count = 0;
  }
}

}  // namespace pyclust::PYCLUST_LEVEL
