// The passes of the inner loops: on which side of a plane, or of its margin, each row lies.
//
// Sides are bits, 64 rows to a word, and sums over a side are updated only by the rows whose bit
// flipped. Values come from a float32 copy of the rows; a row within the rounding error of a
// boundary is evaluated again in float64, so the answer is that of float64.
#pragma once

#include "plane_rows.hpp"

namespace pyclust {

// A set of rows, and which of them have a value above `threshold` or below `-threshold`.
struct SignSet {
  uint64_t *members, *above, *below;
  double threshold;
  double* sum;       // Σ weight × sign × [z 1]
  int64_t* n_flips;  // how often a row has changed sides
};

// A set of rows that each cost weight × max(0, margin - direction × value).
struct HingeSet {
  const uint64_t *members, *excluded;  // The second may be null.
  uint64_t *inside, *near, *drawn;
  double direction, margin, cost;
  double* sum;  // Σ weight × [z 1] over the rows inside the margin
};

struct Screening {
  int64_t n_drawn, n_violators;
};

namespace PYCLUST_LEVEL {

// Makes set i the rows of cluster i (own), or of all other clusters (not own).
template <class T>
void mark_members(const T*, const int32_t* labels, Index n, bool own, SignSet* sets, Index k) {
  for (Index first = 0; first < n; first += kWord) {
    int32_t padded[kWord];
    const int32_t* from = labels + first;
    if (first + kWord > n) {
      for (Index i = 0; i < kWord; ++i) padded[i] = first + i < n ? from[i] : -1;
      from = padded;
    }
    Vec<float> numbers[kWord / kSingle];
    for (int i = 0; i < kWord; i += kSingle) numbers[i / kSingle] = load_as<float>(from + i);
    const auto at_least = [&](Index label) {
      uint64_t bits = 0;
      for (int i = 0; i < kWord; i += kSingle)
        bits |= uint64_t(less_bits(splat(label - 0.5f), numbers[i / kSingle])) << i;
      return bits;
    };
    const uint64_t clustered = at_least(0);
    uint64_t from_here = clustered;
    for (Index cluster = 0; cluster < k; ++cluster) {
      const uint64_t later = at_least(cluster + 1), same = from_here & ~later;
      sets[cluster].members[first / kWord] = own ? same : clustered & ~same;
      from_here = later;
    }
  }
}

// A value that is only rounding noise counts as zero, so that its sign does not hang on the noise.
template <class T>
double exact_value(const PlaneRows<T>& rows, const double* plane, Index row) {
  double value = plane[rows.d], slope = 0, largest = 0;
  for (Index j = 0; j < rows.d; ++j) {
    const double z = rows.at(row, j);
    value += plane[j] * z, slope += abs(plane[j]), largest = max(largest, abs(z));
  }
  return abs(value) > 1e-12 * (slope * largest + abs(plane[rows.d])) ? value : 0;
}

// Rows waiting to be added to a sum. Which rows flip is beyond any branch predictor, so they are
// noted without branches, a word at a time, and added in batches whose loads overlap.
class Flips {
 public:
  static constexpr int kBatch = 16;

  // Each flipped row is added if raised and else subtracted; twice over if doubled.
  PYCLUST_INLINE void note(Index first, uint64_t flipped, uint64_t raised, uint64_t doubled) {
    words_[n_words_] = {first, flipped, raised, doubled};
    n_words_ += flipped != 0;
  }

  PYCLUST_INLINE bool is_full() const { return n_words_ == kBatch; }

  template <class T>
  __attribute__((noinline)) void add_to(double* sum, const PlaneRows<T>& rows,
                                        const double* weights) {
    Index row[kBatch * kWord + 4];
    double factor[kBatch * kWord + 4];
    const Index count = list(row, factor), d = rows.d;
    if (weights)
      for (Index i = 0; i < count; ++i) factor[i] *= weights[row[i]];
    for_each_group<2>((d + kWide - 1) / kWide, [&](Index chunk, auto n_chunks) {
      Vec<double> totals[2][n_chunks] = {};
      double total_factor[2] = {};
      for_each_group<2>(count, [&](Index first, auto n_rows) {
        for (int i = 0; i < n_rows; ++i) {
          total_factor[i] += factor[first + i];
          for (int c = 0; c < n_chunks; ++c)
            totals[i][c] += factor[first + i] * rows.chunk(row[first + i], (chunk + c) * kWide);
        }
      });
      for (Index j = chunk * kWide, i = 0; j < d && i < n_chunks * kWide; ++j, ++i)
        sum[j] += totals[0][i / kWide][i % kWide] + totals[1][i / kWide][i % kWide];
      if (chunk == 0) sum[d] += total_factor[0] + total_factor[1];
    });
    n_words_ = 0;
  }

 private:
  // Writes four entries at a time, so up to three past the count that it returns.
  PYCLUST_INLINE Index list(Index* row, double* factor) const {
    static constexpr double kFactors[] = {-1, 1, -2, 2};
    Index count = 0;
    for (const Word* word = words_; word < words_ + n_words_; ++word) {
      uint64_t left = word->flipped;
      for (Index at = count; left; at += 4) {
        PYCLUST_UNROLL
        for (int i = 0; i < 4; ++i, left &= left - 1) {
          const int bit = __builtin_ctzll(left | uint64_t(1) << 63);
          row[at + i] = word->first + bit;
          factor[at + i] = kFactors[(word->raised >> bit & 1) + 2 * (word->doubled >> bit & 1)];
        }
      }
      count += __builtin_popcountll(word->flipped);
    }
    return count;
  }

  struct Word {
    Index first;
    uint64_t flipped, raised, doubled;
  } words_[kBatch];
  int n_words_;
};

struct Signs {
  uint64_t above, below;

  PYCLUST_INLINE void set(int first, uint64_t are_above, uint64_t are_below) {
    above = (first ? above : 0) | are_above << first;
    below = (first ? below : 0) | are_below << first;
  }
};

// Brings the sets `which` up to date, each against the plane of the same number.
template <class T>
void update_signs(const T* x, const PlaneBlock* block, const double* weights, const double* planes,
                  const SignSet* sets, const Index* which, Index n_which) {
  const PlaneRows<T> rows(x, block);
  const Index d = rows.d, p = d + 1;
  Buffer<float> rounded(n_which * p), clear(n_which);
  Buffer<Flips> flips(n_which);
  for (Index i = 0; i < n_which; ++i) {
    const double threshold = sets[which[i]].threshold;
    clear[i] = threshold + round_plane(rows, planes + which[i] * p, threshold, rounded + i * p);
  }

  const auto settle = [&](Index i, Index word, uint64_t above, uint64_t below) {
    const SignSet& set = sets[which[i]];
    const uint64_t members = set.members[word];
    above &= members, below &= members;
    for_each_bit(members & ~(above | below), [&](int bit) {
      const double value = exact_value(rows, planes + which[i] * p, word * kWord + bit);
      above |= uint64_t(value > set.threshold) << bit;
      below |= uint64_t(value < -set.threshold) << bit;
    });
    const uint64_t was_above = set.above[word], was_below = set.below[word];
    const uint64_t rose = above ^ was_above, fell = below ^ was_below;
    set.above[word] = above, set.below[word] = below;
    *set.n_flips += __builtin_popcountll(rose | fell);
    flips[i].note(word * kWord, rose | fell, above | was_below, rose & fell);
    if (flips[i].is_full()) flips[i].add_to(set.sum, rows, weights);
  };

  // A stretch of panels stays in the nearest cache while every plane reads it.
  constexpr Index kMostWords = 16;
  const Index n_words = (rows.n + kWord - 1) / kWord;
  const Index stretch = min(max<Index>(96 / d, 1), kMostWords);
  for (Index first = 0; first < n_words; first += stretch)
    for_each_group<kTileRows - 2>(n_which, [&](Index group, auto count) {
      const Index length = min(stretch, n_words - first);
      Signs signs[count][kMostWords];
      for (Index word = 0; word < length; ++word)
        for (int step = 0; step < kWord; step += kStep) {
          const float* panel = rows.panels + (first + word) * kWord * d + step;
          auto values = evaluate<count>(rounded + group * p, d, panel, kWord);
          PYCLUST_UNROLL
          for (int i = 0; i < count.value; ++i) {
            const auto limit = splat(clear[group + i]);
            PYCLUST_UNROLL
            for (int v = 0; v < kTileVectors; ++v)
              signs[i][word].set(step + v * kSingle, less_bits(limit, values.at[i][v]),
                                 less_bits(values.at[i][v], -limit));
          }
        }
      for (int i = 0; i < count; ++i)
        for (Index word = 0; word < length; ++word)
          settle(group + i, first + word, signs[i][word].above, signs[i][word].below);
    });
  for (Index i = 0; i < n_which; ++i) flips[i].add_to(sets[which[i]].sum, rows, weights);
}

// Sorts the rows of each set by their gap to its margin. Those within `width` are near, and
// drawn; one farther off is drawn with probability width / gap. A violator is a row that has
// crossed the margin since the last call, when it was not near.
template <class T>
Screening screen_hinges(const T* x, const PlaneBlock* block, const double* weights,
                        const double* plane, HingeSet* sets, Index n_sets, double width,
                        Index first_row) {
  const PlaneRows<T> rows(x, block);
  const Index d = rows.d;
  Buffer<float> rounded(d + 1);
  Buffer<Flips> flips(n_sets);
  double farthest_margin = 0;
  for (Index s = 0; s < n_sets; ++s) farthest_margin = max(farthest_margin, abs(sets[s].margin));
  const auto error = splat(round_plane(rows, plane, farthest_margin, rounded));
  // Rows that float32 cannot place are near too.
  const auto near_gap = max(splat(float(min(width, 1e38))), 2 * error);

  // Golden-ratio steps spread the draws more evenly than random numbers would.
  constexpr uint32_t kGolden = 0x9E3779B9;
  Vec<uint32_t, kSingle> lane_steps;
  for (int lane = 0; lane < kSingle; ++lane) lane_steps[lane] = lane * kGolden;

  Screening result = {};
  for (Index first = 0; first < rows.n; first += kWord) {
    constexpr int kVectors = kWord / kSingle;
    Vec<float> values[kVectors], chance[kVectors];
    for (int step = 0; step < kWord; step += kStep) {
      auto tile = evaluate<1>(rounded.data(), d, rows.panels + first * d + step, kWord);
      for (int v = 0; v < kTileVectors; ++v) values[step / kSingle + v] = tile.at[0][v];
    }
    for (int v = 0; v < kVectors; ++v) {
      const auto turn = lane_steps + uint32_t(first_row + first + v * kSingle + 1) * kGolden;
      chance[v] = __builtin_convertvector((IntVec<float>)(turn >> 8), Vec<float>) * 0x1p-24f;
    }
    for (Index s = 0; s < n_sets; ++s) {
      const HingeSet& set = sets[s];
      const Index word = first / kWord;
      uint64_t inside = 0, near = 0, drawn = 0, sure = 0;
      PYCLUST_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        const auto slack = float(set.direction) * values[v] - float(set.margin), gap = abs(slack);
        inside |= uint64_t(less_bits(slack, Vec<float>{})) << v * kSingle;
        sure |= uint64_t(less_bits(error, gap)) << v * kSingle;
        near |= uint64_t(less_bits(gap, near_gap)) << v * kSingle;
        drawn |= uint64_t(less_bits(gap * chance[v], near_gap)) << v * kSingle;
      }
      const uint64_t members = set.members[word] & ~(set.excluded ? set.excluded[word] : 0);
      inside &= members & sure, near &= members, drawn &= members;
      for_each_bit(members & ~sure, [&](int bit) {
        const double value = exact_value(rows, plane, first + bit);
        inside |= uint64_t(set.direction * value < set.margin) << bit;
      });
      const uint64_t crossed = inside ^ set.inside[word];
      result.n_violators += __builtin_popcountll(crossed & ~set.near[word]);
      result.n_drawn += __builtin_popcountll(drawn);
      set.inside[word] = inside, set.near[word] = near, set.drawn[word] = drawn;
      flips[s].note(first, crossed, inside, 0);
      if (flips[s].is_full()) flips[s].add_to(set.sum, rows, weights);
    }
  }
  for (Index s = 0; s < n_sets; ++s) flips[s].add_to(sets[s].sum, rows, weights);
  return result;
}

// Lists the drawn rows in order as [z 1], and adds the pull of all other rows to `fixed`.
// The five rows of `terms` receive, for each drawn row's dual variable, its row number, linear
// term, lower and upper bound, and its value at the plane last screened.
template <class T>
void gather_hinges(const T* x, const PlaneBlock* block, const double* weights, const double* plane,
                   const HingeSet* sets, Index n_sets, double width, Index first_row, Index n_drawn,
                   double* drawn_rows, double* terms, double* fixed) {
  const PlaneRows<T> rows(x, block);
  const Index d = rows.d, p = d + 1;
  for (Index s = 0; s < n_sets; ++s)
    for (Index j = 0; j < p; ++j) fixed[j] += sets[s].direction * sets[s].cost * sets[s].sum[j];

  for (Index word = 0; word * kWord < rows.n; ++word) {
    uint64_t any = 0;
    for (Index s = 0; s < n_sets; ++s) any |= sets[s].drawn[word];
    for_each_bit(any, [&](int bit) {
      const Index row = word * kWord + bit;
      for (const HingeSet* set = sets; set < sets + n_sets; ++set) {
        if (!(set->drawn[word] >> bit & 1)) continue;
        double* z = drawn_rows;
        rows.copy(row, z);
        // Apart from the stores: the compiler gives a loop that might overlap its output two
        // forms, which round differently.
        Vec<double> products = {};
        Index j = 0;
        for (; j + kWide <= p; j += kWide) products += load(z + j) * load(plane + j);
        double value = sum_lanes(products);
        for (; j < p; ++j) value += z[j] * plane[j];

        const double target = set->direction * set->margin;
        const double force = set->direction * set->cost * (weights ? weights[row] : 1);
        // A far row stands for those that were not drawn, should it cross the margin.
        const double copies =
            set->near[word] >> bit & 1 ? 1 : max(1.0, abs(value - target) / width);
        const bool inside = set->inside[word] >> bit & 1;
        const double now = inside ? force : 0, across = now + (inside ? -force : force) * copies;
        for (j = 0; j < p; ++j) fixed[j] -= now * z[j];
        const double term[] = {double(first_row + row), -target, min(now, across), max(now, across),
                               now};
        for (int i = 0; i < 5; ++i) terms[i * n_drawn] = term[i];
        drawn_rows += p, ++terms;
      }
    });
  }
}

}  // namespace PYCLUST_LEVEL

PYCLUST_PASS(mark_members)
PYCLUST_PASS(update_signs)
PYCLUST_PASS(screen_hinges)
PYCLUST_PASS(gather_hinges)

}  // namespace pyclust
