// Two ways to skip rows whose centre cannot have changed. Distances here are not squared.
//
// `must_search(i, label)` ages a row's bounds by the centres' last shifts and says whether they
// leave any doubt. `record` renews them after a search.
#pragma once

#include "kmeans_nearest.hpp"

namespace pyclust::PYCLUST_LEVEL {

constexpr float kDown = 1 - 0x1p-21f, kUp = 1 + 0x1p-21f;  // They outweigh rounding.

// Hamerly's two bounds, kept as their difference: a row's margin is at most how much farther its
// second centre is than its first.
class Hamerly {
 public:
  Hamerly(float* margins, const float* shifts, Index k) : margins_(margins), losses_(k) {
    if (!shifts) return;
    float largest = 0, runner_up = 0;
    for (Index j = 0; j < k; ++j)
      runner_up = max(runner_up, min(largest, shifts[j])), largest = max(largest, shifts[j]);
    for (Index j = 0; j < k; ++j)
      losses_[j] = shifts[j] + (shifts[j] == largest ? runner_up : largest);
  }

  PYCLUST_INLINE bool must_search(Index i, int32_t label) {
    return !((margins_[i] = margins_[i] * kDown - losses_[label]) > 0);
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
  Buffer<float> losses_;
};

// Elkan's bounds, for wide dense rows: each has `width` >= k of them, an upper one for its own
// centre and a lower one for every other, so that only the few in doubt are measured again.
template <class T>
class Elkan {
 public:
  Elkan(DenseFilter<T>& filter, float* bounds, Index width, const float* shifts, Index k)
      : filter_(filter),
        bounds_(bounds),
        width_(width),
        padded_(round_up(k, kSingles)),
        most_doubts_(2 + k / 6),
        shifts_(padded_),
        doubts_(padded_) {
    if (shifts) std::memcpy(shifts_, shifts, k * sizeof(float));
  }

  bool must_search(Index i, int32_t label) {
    float* bounds = bounds_ + i * width_;
    float upper = (bounds[label] + shifts_[label]) * kUp;
    Singles lowest = splat(kInfinity<float>);
    bounds[label] = kInfinity<float>;
    for (Index j = 0; j < padded_; j += kSingles) {
      const Singles lower = load(bounds + j) * kDown - load(shifts_ + j);
      store(bounds + j, lower);
      lowest = least(lowest, lower);
    }
    bool is_clear = less_bits(splat(upper), lowest) == (1u << kSingles) - 1;
    if (!is_clear) {
      filter_.hold(i);
      filter_.fetch(i + 1), prefetch(bounds + width_, width_);
      upper = min(upper, __builtin_sqrtf(filter_.upper_for(label)) * kUp);
      is_clear = upper < 1e14f && clears_doubts(bounds, upper);
    }
    bounds[label] = upper;
    return !is_clear;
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
  // Past a few doubts, a search of all centres is cheaper.
  bool clears_doubts(float* bounds, float upper) {
    Index count = 0;
    for (Index j = 0; j < padded_; j += kSingles)
      for_each_bit(less_bits(load(bounds + j), splat(upper * kUp)),
                   [&](int lane) { doubts_[count++] = j + lane; });
    if (count > most_doubts_) return false;
    bool is_clear = true;
    for (Index next = 0; next < count; ++next) {
      const Index j = doubts_[next];
      bounds[j] = __builtin_sqrtf(min(max(filter_.lower_for(j), 0.f), kFar)) * kDown;
      is_clear &= bounds[j] > upper;
    }
    return is_clear;
  }

  DenseFilter<T>& filter_;
  float* bounds_;
  const Index width_, padded_, most_doubts_;
  Buffer<float> shifts_;
  Buffer<int32_t> doubts_;
};

}  // namespace pyclust::PYCLUST_LEVEL
