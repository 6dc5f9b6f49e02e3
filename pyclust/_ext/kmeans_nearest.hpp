// Each row's nearest centre, exactly as float64 arithmetic finds it; ties go to the first.
#pragma once

#include "kmeans_dense.hpp"
#include "kmeans_sparse.hpp"

namespace pyclust::PYCLUST_LEVEL {

// Calls use(filter) with the filter that suits the rows, which has room for `most` centres.
template <class T, class Use>
auto with_filter(const Rows<T>& rows, Index most, Use use) {
  if (rows.is_sparse()) {
    SparseFilter<T> filter(rows, most);
    return use(filter);
  }
  DenseFilter<T> filter(rows, most);
  return use(filter);
}

// Picks the rows from `first` to `end`, or those that a `subset` lists there.
PYCLUST_INLINE Index pick_all(Index first, Index end, int32_t* next,
                              const int32_t* subset = nullptr) {
  for (Index i = first; i < end; ++i) *next++ = subset ? subset[i] : i;
  return end - first;
}

// What a search knows of a batch of rows. A label of -1 marks a row with no finite distance.
struct Found {
  alignas(64) int32_t labels[kBatch];
  alignas(64) float nearest[kBatch];  // at least the distance to that centre
  alignas(64) float second[kBatch];   // at most the distance to any other
};

template <class T>
class Nearest {
 public:
  Nearest(const Rows<T>& rows, const double* centers, Index k, Filter& filter)
      : rows_(rows), k_(k), exact_(rows, centers, k), filter_(filter) {
    filter_.set_centers(centers, k);
  }

  // Calls visit(picks, count, found) for batches of the rows that pick(first, end, next) takes
  // from each part of [0, n). It writes their ascending numbers to `next`, and counts them.
  template <class Pick, class Visit>
  void search(Index n, Pick pick, Visit visit) {
    // Few enough that the rows which `pick` has read are still in the cache.
    const Index chunk = rows_.d < 64 ? kChunk : 4 * kBatch;
    int32_t picks[2 * kChunk + kBatch];
    Index count = 0;
    for (Index first = 0; first < n; first += chunk) {
      const Index end = min(n, first + chunk);
      count += pick(first, end, picks + count);
      if (count < chunk && end < n) continue;
      const Index ready = end < n ? count - count % kBatch : count;
      search_picks(picks, ready, visit);
      std::memmove(picks, picks + ready, (count -= ready) * sizeof(int32_t));
    }
  }

  double distance(Index i, Index j) { return exact_(i, j); }

 private:
  static constexpr Index kChunk = 2048;

  template <class Visit>
  void search_picks(int32_t* picks, Index n_picks, Visit visit) {
    for (Index i = n_picks; i < round_up(n_picks, kBatch); ++i) picks[i] = picks[n_picks - 1];
    for (Index first = 0; first < n_picks; first += kBatch) {
      const Index count = min<Index>(kBatch, n_picks - first);
      filter_.bound(picks + first, min<Index>(kBatch, n_picks - first - count));
      select(picks + first, count);
      visit(picks + first, count, found_);
      n_searched_ += count;
      if (n_rechecks_ * 24 > (n_searched_ + 256) * k_) filter_.sharpen();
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
        labels[v] = lower < best[v] ? Ints{} + j : labels[v];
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
    for_each_bit(~sure & first_bits(count), [&](int slot) { recheck(picks[slot], slot); });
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
  Exact<T> exact_;
  Filter& filter_;
  Found found_;
  Index n_searched_ = 0, n_rechecks_ = 0;
};

}  // namespace pyclust::PYCLUST_LEVEL
