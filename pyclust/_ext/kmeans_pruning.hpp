// Three ways to skip rows whose centre cannot have changed. Distances here are not squared.
//
// `pick(first, end, next)` ages those rows' bounds by the centres' last shifts, and lists the rows
// that they leave in doubt. `record` renews them after a search.
#pragma once

#include "kmeans_nearest.hpp"

namespace pyclust::PYCLUST_LEVEL {

constexpr float kDown = 1 - 0x1p-21f, kUp = 1 + 0x1p-21f;  // They outweigh rounding.
// Wide rows' bounds are aged this many rows early, so that a row in doubt arrives in time.
constexpr Index kAhead = 4;

// What a lower bound on a squared distance says of the distance.
PYCLUST_INLINE float lower_root(float square) {
  return __builtin_sqrtf(min(max(square, 0.f), kFar)) * kDown;
}

// For each four bits, the places of those that are set, and their count.
struct Nibbles {
  int32_t places[16][4] = {}, counts[16] = {};
  constexpr Nibbles() {
    for (int bits = 0; bits < 16; ++bits)
      for (int place = 0; place < 4; ++place)
        if (bits >> place & 1) places[bits][counts[bits]++] = place;
  }
};

// Appends first + i for each lane i whose bit is set, with no branch to mispredict.
PYCLUST_INLINE int32_t* list_bits(uint32_t bits, int32_t first, int32_t* next) {
  static constexpr Nibbles nibbles;
  PYCLUST_UNROLL
  for (int lane = 0; lane < kSingles; lane += 4, bits >>= 4) {
    Vec<int32_t, 4> places;
    std::memcpy(&places, nibbles.places[bits & 15], sizeof places);
    store(next, places + (first + lane));
    next += nibbles.counts[bits & 15];
  }
  return next;
}

// Hamerly's two bounds, kept as their difference: a row's margin is at most how much farther its
// second centre is than its first.
class Hamerly {
 public:
  Hamerly(float* margins, const float* shifts, Index k, const int32_t* labels)
      : margins_(margins), labels_(labels), losses_(k) {
    if (!shifts) return;
    float largest = 0, runner_up = 0;
    for (Index j = 0; j < k; ++j)
      runner_up = max(runner_up, min(largest, shifts[j])), largest = max(largest, shifts[j]);
    for (Index j = 0; j < k; ++j)
      losses_[j] = shifts[j] + (shifts[j] == largest ? runner_up : largest);
  }

  Index pick(Index i, Index end, int32_t* next) {
    const int32_t* const start = next;
    for (; i + kSingles <= end; i += kSingles) {
      Singles losses;
      for (int lane = 0; lane < kSingles; ++lane) losses[lane] = losses_[labels_[i + lane]];
      const Singles margins = load(margins_ + i) * kDown - losses;
      store(margins_ + i, margins);
      next = list_bits(~less_bits(Singles{}, margins), i, next);
    }
    for (; i < end; ++i)
      if (!((margins_[i] = margins_[i] * kDown - losses_[labels_[i]]) > 0)) *next++ = i;
    return next - start;
  }

  void record(const int32_t* picks, Index count, const Found& found) {
    if (!margins_) return;
    float fresh[kBatch];
    for (int slot = 0; slot < kBatch; slot += kSingles)
      store(fresh + slot,
            sqrt(load(found.second + slot)) * kDown - sqrt(load(found.nearest + slot)));
    for (Index slot = 0; slot < count; ++slot) margins_[picks[slot]] = fresh[slot];
  }

 private:
  float* margins_;
  const int32_t* labels_;
  Buffer<float> losses_;
};

// Elkan's bounds, for wide dense rows: each has `width` >= k of them, an upper one for its own
// centre and a lower one for every other, so that only the few in doubt are measured again.
template <class T>
class Elkan {
 public:
  Elkan(DenseFilter<T>& filter, float* bounds, Index width, const float* shifts, Index k,
        const int32_t* labels, Index n)
      : filter_(filter),
        bounds_(bounds),
        labels_(labels),
        n_(n),
        width_(width),
        padded_(round_up(k, kSingles)),
        most_doubts_(2 + k / 6),
        shifts_(padded_),
        doubts_(padded_) {
    if (!shifts) return;
    std::memcpy(shifts_, shifts, k * sizeof(float));
    for (Index i = 0; i < min(kAhead, n); ++i) age(i);
  }

  Index pick(Index i, Index end, int32_t* next) {
    Index count = 0;
    for (; i < end; ++i) next[count] = i, count += must_search(i, labels_[i]);
    return count;
  }

  void record(const int32_t* picks, Index count, const Found& found) {
    for (Index j = 0; j < padded_; j += kSingles)
      for_each_column<float>(filter_.lower(0), padded_, kBatch, j, [&](Index slot, Singles lower) {
        if (slot >= count) return;
        store(bounds_ + picks[slot] * width_ + j,
              sqrt(least(greatest(lower, Singles{}), splat(kFar))) * kDown);
      });
    for (Index slot = 0; slot < count; ++slot)
      bounds_[picks[slot] * width_ + max(found.labels[slot], 0)] =
          __builtin_sqrtf(found.nearest[slot]) * kUp;
  }

 private:
  struct Aged {
    float upper;
    bool is_clear;
  };

  // To be called for every row in turn.
  bool must_search(Index i, int32_t label) {
    const Aged row = aged_[i % kAhead];
    if (i + kAhead < n_) age(i + kAhead);
    float *bounds = bounds_ + i * width_, upper = row.upper;
    bool is_clear = row.is_clear;
    if (!is_clear) {
      filter_.hold(i);
      upper = min(upper, __builtin_sqrtf(filter_.upper_for(label)) * kUp);
      is_clear = upper < 1e14f && clears_doubts(bounds, upper);
    }
    bounds[label] = upper;
    return !is_clear;
  }

  // Leaves the row's own bound infinite.
  void age(Index i) {
    float* bounds = bounds_ + i * width_;
    const int32_t label = labels_[i];
    const float upper = (bounds[label] + shifts_[label]) * kUp;
    const Singles infinity = splat(kInfinity<float>);
    Singles lowest = infinity;
    Ints centers;
    for (int lane = 0; lane < kSingles; ++lane) centers[lane] = lane;
    for (Index j = 0; j < padded_; j += kSingles, centers += kSingles) {
      const Singles lower =
          centers == label ? infinity : load(bounds + j) * kDown - load(shifts_ + j);
      store(bounds + j, lower);
      lowest = least(lowest, lower);
    }
    const bool is_clear = less_bits(splat(upper), lowest) == first_bits(kSingles);
    aged_[i % kAhead] = {upper, is_clear};
    prefetch(bounds_ + min(i + kAhead, n_ - 1) * width_, width_);
    if (!is_clear) filter_.fetch(i);
  }

  // Past a few doubts, a search of all centres is cheaper.
  bool clears_doubts(float* bounds, float upper) {
    Index count = 0;
    for (Index first = 0; first < padded_; first += 64) {
      uint64_t in_doubt = 0;
      for (Index j = first; j < min(first + 64, padded_); j += kSingles)
        in_doubt |= uint64_t(less_bits(load(bounds + j), splat(upper * kUp))) << (j - first);
      for_each_bit(in_doubt, [&](int bit) { doubts_[count++] = first + bit; });
    }
    if (count > most_doubts_) return false;
    bool is_clear = true;
    for (Index next = 0; next < count; ++next) {
      const Index j = doubts_[next];
      bounds[j] = lower_root(filter_.lower_for(j));
      is_clear &= bounds[j] > upper;
    }
    return is_clear;
  }

  DenseFilter<T>& filter_;
  float* bounds_;
  const int32_t* labels_;
  const Index n_, width_, padded_, most_doubts_;
  Buffer<float> shifts_;
  Buffer<int32_t> doubts_;
  Aged aged_[kAhead];
};

// After Drake and Hamerly, for too many centres to bound each (up to 2¹⁶): a row has an upper bound
// for its own centre, a lower one for each of its nearest rivals, and one for all the rest.
template <class T>
class Drake {
 public:
  static constexpr int kRivals = 8;
  struct Bounds {
    float upper, rest, lower[kRivals];
    uint16_t rivals[kRivals];
  };
  static constexpr Index kWidth = sizeof(Bounds) / sizeof(float);

  Drake(DenseFilter<T>& filter, float* bounds, const float* shifts, Index k, const int32_t* labels,
        Index n)
      : filter_(filter),
        bounds_(reinterpret_cast<Bounds*>(bounds)),
        shifts_(shifts),
        labels_(labels),
        k_(k),
        n_(n) {
    if (!shifts) return;
    for (Index j = 0; j < k; ++j) largest_shift_ = max(largest_shift_, shifts[j]);
    for (Index i = 0; i < min(kAhead, n); ++i) age(i);
  }

  Index pick(Index i, Index end, int32_t* next) {
    Index count = 0;
    for (; i < end; ++i) next[count] = i, count += must_search(i);
    return count;
  }

  // Sorts keys: a bound's bits, which order as it does, with the centre in place of the last few.
  void record(const int32_t* picks, Index count, const Found& found) {
    const int32_t label_bits = (2 << (31 - __builtin_clz(k_))) - 1;
    const Ints far = (Ints)splat(kFar) & ~label_bits;
    for (Index first = 0; first < count; first += kSingles) {
      const Ints own = load(found.labels + first);
      Ints keys[kRivals + 1];
      for (Ints& key : keys) key = far;
      for (int32_t j = 0; j < k_; ++j) {
        const Ints bits = (Ints)greatest(load(filter_.lower(j) + first), Singles{});
        Ints key = own == j ? far : (bits & ~label_bits) | j;
        PYCLUST_UNROLL
        for (Ints& kept : keys) {
          const Ints lesser = min(kept, key);
          key = max(kept, key), kept = lesser;
        }
      }
      float lower[kRivals + 1][kSingles];
      for (int r = 0; r <= kRivals; ++r)
        store(lower[r], sqrt((Singles)(keys[r] & ~label_bits)) * kDown);
      for (Index lane = 0; lane < min<Index>(kSingles, count - first); ++lane) {
        Bounds& row = bounds_[picks[first + lane]];
        row.upper = __builtin_sqrtf(found.nearest[first + lane]) * kUp;
        row.rest = lower[kRivals][lane];
        for (int r = 0; r < kRivals; ++r)
          row.lower[r] = lower[r][lane], row.rivals[r] = keys[r][lane] & label_bits;
      }
    }
  }

 private:
  PYCLUST_INLINE void age(Index i) {
    Bounds& row = bounds_[i];
    row.upper = (row.upper + shifts_[labels_[i]]) * kUp;
    float lowest = row.rest = row.rest * kDown - largest_shift_;
    for (int r = 0; r < kRivals; ++r)
      lowest = min(lowest, row.lower[r] = row.lower[r] * kDown - shifts_[row.rivals[r]]);
    if (!(is_clear_[i % kAhead] = row.upper < lowest)) filter_.fetch(i);
  }

  bool must_search(Index i) {
    const bool is_clear = is_clear_[i % kAhead];
    if (i + kAhead < n_) age(i + kAhead);
    if (is_clear) return false;
    Bounds& row = bounds_[i];
    filter_.hold(i);
    row.upper = min(row.upper, __builtin_sqrtf(filter_.upper_for(labels_[i])) * kUp);
    if (!(row.upper < min(row.rest, 1e14f))) return true;
    uint32_t in_doubt = 0;
    for (int r = 0; r < kRivals; ++r) in_doubt |= (row.lower[r] <= row.upper) << r;
    bool is_lost = false;
    for_each_bit(in_doubt, [&](int r) {
      row.lower[r] = lower_root(filter_.lower_for(row.rivals[r]));
      is_lost |= !(row.lower[r] > row.upper);
    });
    return is_lost;
  }

  DenseFilter<T>& filter_;
  Bounds* bounds_;
  const float* shifts_;
  const int32_t* labels_;
  const Index k_, n_;
  float largest_shift_ = 0;
  bool is_clear_[kAhead];
};

}  // namespace pyclust::PYCLUST_LEVEL
