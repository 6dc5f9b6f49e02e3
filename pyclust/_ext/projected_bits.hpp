// Sets as bits. A table of sets of rows has one set a line, in a multiple of 16 words of 32 bits.
#pragma once

#include "simd.hpp"

namespace pyclust::PYCLUST_LEVEL {

using Words = Vec<uint32_t>;

PYCLUST_INLINE Words count_bits(Words x) {
  x -= x >> 1 & 0x55555555;
  x = (x & 0x33333333) + (x >> 2 & 0x33333333);
  x = (x + (x >> 4)) & 0x0f0f0f0f;
  x += x >> 8;
  return (x + (x >> 16)) & 0x3f;
}

// For each of d columns of n values, the set of rows within `width` of that column's centre.
template <class T>
void mark_within(const T* columns, Index d, Index n, const double* center, double width,
                 uint32_t* table, Index n_words) {
  for (Index j = 0; j < d; ++j) {
    const T* values = columns + j * n;
    uint32_t* set = table + j * n_words;
    Index i = 0;
    for (; i + 32 <= n; i += 32) {
      uint32_t outside = 0;
      for (int bit = 0; bit < 32; bit += kLanes<double>)
        outside |= less_bits(splat(width), abs(load_as<double>(values + i + bit) - center[j]))
                   << bit;
      set[i / 32] = ~outside;
    }
    for (; i < n; ++i) set[i / 32] |= uint32_t(abs(values[i] - center[j]) <= width) << i % 32;
  }
}

// The weight of the rows that are in all of `count` ≥ 1 sets. Without weights, their number.
template <class T>
double weigh_common(const T* weights, const uint32_t* table, Index n_words, const int32_t* sets,
                    Index count) {
  Words counts = {};
  double total = 0;
  for (Index word = 0; word < n_words; word += kLanes<uint32_t>) {
    Words common = load(table + sets[0] * n_words + word);
    for (Index s = 1; s < count; ++s) common &= load(table + sets[s] * n_words + word);
    if (!weights)
      counts += count_bits(common);
    else
      for (int lane = 0; lane < kLanes<uint32_t>; ++lane)
        for_each_bit(common[lane], [&](int bit) { total += weights[(word + lane) * 32 + bit]; });
  }
  return total + sum_lanes(counts);
}

// The same for each line of m × count `sets`.
template <class T>
void weigh_intersections(const T* weights, const uint32_t* table, Index n_words,
                         const int32_t* sets, Index m, Index count, double* totals) {
  for (Index i = 0; i < m; ++i)
    totals[i] = weigh_common(weights, table, n_words, sets + i * count, count);
}

// DOC's trials around one pivot, whose `table` is that of mark_within. Each line of m × r `draws`
// picks the features that hold all its rows. Returns the first trial of the greatest
// log(weight) + bonus × features that beats `quality`, which it then updates, or −1.
template <class T>
Index best_box(const T* weights, const uint32_t* table, Index d, Index n_words,
               const int64_t* draws, Index m, Index r, double least, double most, double bonus,
               double* quality) {
  Buffer<int32_t> features(d);
  const double log_most = __builtin_log(most);
  Index best = -1;
  for (Index trial = 0; trial < m; ++trial, draws += r) {
    Index count = 0;
    for (Index j = 0; j < d; ++j) {
      uint32_t holds = 1;
      for (Index i = 0; i < r; ++i)
        holds &= table[j * n_words + (draws[i] >> 5)] >> (draws[i] & 31);
      features[count] = j, count += holds;
    }
    if (count == 0 || log_most + bonus * count <= *quality) continue;
    // A few features are usually enough to show that a box is too small.
    if (count > 6 && weigh_common(weights, table, n_words, features, 3) < least) continue;
    const double weight = weigh_common(weights, table, n_words, features, count);
    if (weight < least) continue;
    const double reached = __builtin_log(weight) + bonus * count;
    if (reached > *quality) *quality = reached, best = trial;
  }
  return best;
}

// Adds two bits to each bit of `digit`, and returns the carries.
PYCLUST_INLINE Words add_two(Words& digit, Words a, Words b) {
  const Words odd = digit ^ a, carries = (digit & a) | (odd & b);
  digit = odd ^ b;
  return carries;
}

// Each row of `table` has a binary counter, whose `n_digits` ≥ 3 digits begin as the sets `starts`
// and which goes up by one for each of a query's sets that holds the row. For each of n queries,
// d flags that name sets, this counts the rows whose counters overflow, and stops at `enough`.
// Set d of the table is empty. The first argument only selects the pass.
template <class T>
void count_overflows(const T*, const uint32_t* table, Index n_words, const uint32_t* starts,
                     Index n_digits, const uint8_t* queries, Index n, Index d, Index enough,
                     int32_t* counts) {
  Buffer<Index> lines(d + 8);
  for (Index i = 0; i < n; ++i, queries += d) {
    Index size = 0, found = 0;
    for (Index j = 0; j < d; ++j) lines[size] = j * n_words, size += queries[j] != 0;
    while (size % 8) lines[size++] = d * n_words;
    for (Index word = 0; word < n_words && found < enough; word += kLanes<uint32_t>) {
      auto start = [&](Index digit) { return load(starts + digit * n_words + word); };
      Words ones = start(0), twos = start(1), fours = start(2), higher[32], overflows = {};
      for (Index digit = 3; digit < n_digits; ++digit) higher[digit] = start(digit);
      auto add_four = [&](const Index* at) __attribute__((always_inline)) {
        const uint32_t* sets = table + word;
        const Words first = add_two(ones, load(sets + at[0]), load(sets + at[1]));
        return add_two(twos, first, add_two(ones, load(sets + at[2]), load(sets + at[3])));
      };
      for (Index s = 0; s < size; s += 8) {
        const Words first = add_four(lines + s);
        Words carries = add_two(fours, first, add_four(lines + s + 4));
        for (Index digit = 3; digit < n_digits; ++digit)
          carries = add_two(higher[digit], carries, Words{});
        overflows |= carries;
      }
      found += sum_lanes(count_bits(overflows));
    }
    counts[i] = found;
  }
}

}  // namespace pyclust::PYCLUST_LEVEL
