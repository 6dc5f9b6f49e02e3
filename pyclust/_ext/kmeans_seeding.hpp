// Greedy k-means++: of a few rows drawn by their cost, the one that saves most becomes a centre.
#pragma once

#include "kmeans_nearest.hpp"

namespace pyclust::PYCLUST_LEVEL {

// Draws rows in proportion to weight times distance, finding first the batch and then the row.
template <class T>
class Lottery {
 public:
  Lottery(const Rows<T>& rows, const double* distances)
      : rows_(rows), distances_(distances), sums_(round_up(rows.n, kBatch) / kBatch) {}

  // To be called after the distances change. Returns the total cost.
  double count() {
    total_ = 0;
    for (Index first = 0; first < rows_.n; first += kBatch) {
      const double *distances = distances_ + first, *weights = rows_.weights;
      const Index size = min<Index>(kBatch, rows_.n - first);
      total_ += sums_[first / kBatch] =
          weights ? sum_over(size, [&](auto get) { return get(distances) * get(weights + first); })
                  : sum_over(size, [&](auto get) { return get(distances); });
    }
    return total_;
  }

  Index draw(double uniform) const {
    double left = uniform * total_;
    const auto spend = [&](Index first, Index end, auto cost) {
      Index last = first;  // with a cost, in case rounding leaves something over
      for (Index i = first; i < end; left -= cost(i++)) {
        if (cost(i) > 0) last = i;
        if (left < cost(i)) break;
      }
      return last;
    };
    const Index n = rows_.n, n_batches = round_up(n, kBatch) / kBatch;
    const Index first = kBatch * spend(0, n_batches, [&](Index i) { return sums_[i]; });
    return spend(first, min(n, first + kBatch),
                 [&](Index i) { return rows_.weight(i) * distances_[i]; });
  }

 private:
  const Rows<T>& rows_;
  const double* distances_;
  Buffer<double> sums_;
  double total_ = 0;
};

// Chooses up to `count` more centres, each from `trials` draws, and keeps `distances`, those to
// each row's nearest centre, up to date. Returns how many it chose: fewer once every row lies on
// a centre. No weight may exceed 1.
template <class T>
Index choose_centers(const Rows<T>& rows, Filter& filter, double* distances, const double* uniforms,
                     Index count, Index trials, double* centers) {
  const Index n = rows.n, d = rows.d, padded = round_up(n, kBatch);
  Lottery<T> lottery(rows, distances);
  Buffer<double> candidates(trials * d);
  Buffer<float> current(padded), weights(padded), savings(trials * kSingles);
  Buffer<uint64_t> nearer(trials * padded / kBatch);  // the rows that each candidate may win
  for (Index i = 0; i < n; ++i) current[i] = distances[i], weights[i] = rows.weight(i);

  for (Index added = 0; added < count; ++added) {
    if (!(lottery.count() > 0)) return added;
    for (Index j = 0; j < trials; ++j) rows.copy(lottery.draw(*uniforms++), candidates + j * d);
    filter.set_centers(candidates, trials);
    std::memset(savings, 0, trials * kSingles * sizeof(float));
    for (Index first = 0; first < n; first += kBatch) {
      int32_t picks[kBatch];
      for (int slot = 0; slot < kBatch; ++slot) picks[slot] = min<int32_t>(first + slot, n - 1);
      filter.bound(picks, 0);
      for (Index j = 0; j < trials; ++j) {
        Singles saved = load(savings + j * kSingles);
        uint64_t kept = 0;
        for (int slot = 0; slot < kBatch; slot += kSingles) {
          const Singles now = load(current + first + slot);
          const Singles lower = greatest(load(filter.lower(j) + slot), Singles{});
          saved += load(weights + first + slot) * greatest(now - lower, Singles{});
          kept |= uint64_t(less_bits(now, lower)) << slot;
        }
        store(savings + j * kSingles, saved);
        nearer[first / kBatch * trials + j] = ~kept & first_bits(min<Index>(kBatch, n - first));
      }
    }
    Index best = 0;
    for (Index j = 1; j < trials; ++j)
      if (sum_lanes(load(savings + j * kSingles)) > sum_lanes(load(savings + best * kSingles)))
        best = j;

    double* center = centers + added * d;
    std::memcpy(center, candidates + best * d, d * sizeof(double));
    const double norm = rows.center_norm(center);
    for (Index first = 0; first < n; first += kBatch)
      for_each_bit(nearer[first / kBatch * trials + best], [&](int slot) {
        const Index i = first + slot;
        current[i] = distances[i] = min(distances[i], rows.distance(i, center, norm));
      });
  }
  return count;
}

// With one trial there is nothing to compare, and no use for a filter.
template <class T>
Index draw_centers(const Rows<T>& rows, double* distances, const double* uniforms, Index count,
                   double* center) {
  Lottery<T> lottery(rows, distances);
  for (Index added = 0; added < count; ++added, center += rows.d) {
    if (!(lottery.count() > 0)) return added;
    rows.copy(lottery.draw(uniforms[added]), center);
    const double norm = rows.center_norm(center);
    for (Index i = 0; i < rows.n; ++i)
      distances[i] = min(distances[i], rows.distance(i, center, norm));
  }
  return count;
}

template <class T>
Index add_centers(const T* data, Layout layout, double* distances, const double* uniforms,
                  Index count, Index trials, double* centers) {
  const Rows<T> rows(data, layout);
  if (trials == 1) return draw_centers(rows, distances, uniforms, count, centers);
  return with_filter(rows, trials, [&](Filter& filter) {
    return choose_centers(rows, filter, distances, uniforms, count, trials, centers);
  });
}

}  // namespace pyclust::PYCLUST_LEVEL
