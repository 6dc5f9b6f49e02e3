// The mean distance to a query's nearest points. With no indices to keep, it needs no branches.
#pragma once

#include "pairs.hpp"

namespace pyclust::PYCLUST_LEVEL {

// Leaves the lesser of each lane in `kept`, and the greater in `moving`.
PYCLUST_INLINE void sift(Vec<float>& kept, Vec<float>& moving) {
#ifdef __AVX2__  // Numbers that are not negative order as their bits do, and integers are quicker.
  using Key = IntVec<float>;
#else
  using Key = Vec<float>;
#endif
  const Key a = (Key)kept, b = (Key)moving;
  kept = (Vec<float>)min(a, b), moving = (Vec<float>)max(a, b);
}

// Each lane's k least values, in order. Offers wait in a queue until `merge`.
class Least {
 public:
  Least(Index k, Index longest_queue) : k_(k), sorted_(k), queue_(longest_queue + kMerged) {}

  void clear() {
    for (Index j = 0; j < k_; ++j) sorted_[j] = splat(kInfinity<float>);
  }
  PYCLUST_INLINE Vec<float> operator[](Index rank) const { return sorted_[rank]; }
  PYCLUST_INLINE bool wants(Vec<float> values) const { return less_bits(values, sorted_[k_ - 1]); }

  // What no lane wants is overwritten by the next offer, which takes no branch.
  PYCLUST_INLINE void offer(Vec<float> values) { queue_[size_] = values, size_ += wants(values); }

  PYCLUST_INLINE void merge() {
    for (int c = 0; c < kMerged - 1; ++c) queue_[size_ + c] = splat(kInfinity<float>);
    for (Index first = 0; first < size_; first += kMerged) {
      Vec<float> moving[kMerged];
      for (int c = 0; c < kMerged; ++c) moving[c] = queue_[first + c];
      for (Index j = 0; j < k_; ++j) {
        Vec<float> kept = sorted_[j];
        for (auto& each : moving) sift(kept, each);
        sorted_[j] = kept;
      }
    }
    size_ = 0;
  }

 private:
  static constexpr int kMerged = 4;
  Index k_, size_ = 0;
  Buffer<Vec<float>> sorted_, queue_;
};

constexpr int kGroup = 8, kKeptPerBucket = 3;

struct Bucket {
  Vec<float> least[kKeptPerBucket];
};

// The least squared distances from each lane's query to `count` points. The rest go to `spill`.
template <class Spill>
PYCLUST_INLINE Bucket scan_bucket(const float* points, Index count, Index d, const float* panel,
                                  Spill spill) {
  Bucket bucket;
  for (auto& kept : bucket.least) kept = splat(kInfinity<float>);
  for (Index i = 0; i < count; i += kGroup) {
    Tile<float, kGroup, 1> tile;
    tile.fold(points + i * d, 1, kGroup, panel, kLanes<float>, d, AddSquaredDifference{});
    PYCLUST_UNROLL
    for (int r = 0; r < kGroup; ++r) {
      for (auto& kept : bucket.least) sift(kept, tile.at[r][0]);
      spill(tile.at[r][0]);
    }
  }
  return bucket;
}

// Each query's mean distance to its nearest points of ranks `skip` to k − 1, in float32 with one
// query per lane. `points` are already moved, and stored as d × kGroup panels.
//
// With about 3k buckets of unrelated points, few hold more than two of a query's neighbours. So
// one scan keeps each bucket's three least distances, and only those few are scanned again.
template <class T>
void mean_distances(const T* queries, Index n, Index d, const float* points, Index m,
                    const T* center, double scale, Index skip, Index k, double* means) {
  constexpr int lanes = kLanes<float>;
  const Index size = round_up(m / (4 * k) + 1, kGroup), n_buckets = (m + size - 1) / size;
  Buffer<float> panel(d * lanes);
  Buffer<Bucket> buckets(n_buckets);
  Least least(k, max(size, n_buckets));
  auto scan = [&](Index b, auto spill) {
    return scan_bucket(points + b * size * d, min(size, m - b * size), d, panel, spill);
  };
  for (Index first = 0; first < n; first += lanes) {
    pack_panel<T>(queries, n, d, first, lanes, panel.data(),
                  [&](Index j, Vec<T> values) { return (values - center[j]) * T(scale); });
    for (Index b = 0; b < n_buckets; ++b) buckets[b] = scan(b, [](Vec<float>) {});
    least.clear();
    for (int rank = 0; rank < kKeptPerBucket; ++rank) {
      for (Index b = 0; b < n_buckets; ++b) least.offer(buckets[b].least[rank]);
      least.merge();
    }
    for (Index b = 0; b < n_buckets; ++b)
      if (least.wants(buckets[b].least[kKeptPerBucket - 1])) {
        scan(b, [&](Vec<float> squares) { least.offer(squares); });
        least.merge();
      }
    Vec<float> total = {};
    for (Index j = skip; j < k; ++j) total += sqrt(least[j]);
    for (Index i = first; i < min(n, first + lanes); ++i)
      means[i] = total[i - first] * (1 / scale / (k - skip));
  }
}

}  // namespace pyclust::PYCLUST_LEVEL
