// The variance of each feature over a row's nearest points.
//
// With √n neighbours, keeping them in order costs more than finding them, and a variance needs no
// order. So pairs are scored by x·y − ½‖y‖² from short codes, a bisection finds the score that
// just enough points reach, and only the points within rounding error of it are measured exactly.
#pragma once

#include "projected_codes.hpp"

namespace pyclust::PYCLUST_LEVEL {

// At least `rank` values reach `low`, and fewer than that exceed `high`.
struct Bracket {
  float low, high;
};

// Narrows a bracket until at most `slack` values lie in it. `values` are padded with −∞.
inline Bracket bracket_rank(const float* values, Index size, Index rank, Index slack) {
  Vec<float> lows = splat(kInfinity<float>), highs = -lows;
  for (Index i = 0; i < size; i += kLanes<float>) {
    const Vec<float> some = load(values + i);
    lows = some > -kInfinity<float> ? min(lows, some) : lows, highs = max(highs, some);
  }
  Bracket found = {lows[0], highs[0]};
  for (int lane = 1; lane < kLanes<float>; ++lane)
    found = {min(found.low, lows[lane]), max(found.high, highs[lane])};
  for (Index step = 0, reaching = size, above = 0; step < 40 && reaching - above > slack; ++step) {
    const float middle = (found.low + found.high) / 2;
    if (!(found.low < middle && middle < found.high)) break;
    IntVec<float> counts = {};
    for (Index i = 0; i < size; i += kLanes<float>) counts -= load(values + i) >= middle;
    const Index count = sum_lanes(counts);
    if (count >= rank)
      found.low = middle, reaching = count;
    else
      found.high = middle, above = count;
  }
  return found;
}

// Picks a query's `rank` nearest points from its scores; of equally near points, the first.
class NearestSet {
 public:
  NearestSet(const double* points, Index m, Index d, Index rank, Index n_slots)
      : points_(points),
        d_(d),
        rank_(rank),
        n_scores_(round_up(m, 64)),
        n_slots_(n_slots),
        has_slots_(min(n_slots, m / kTileVectors) >= rank),
        error_(code_error(d) * (1 + 8 * __builtin_sqrtf(code_error(d)))),
        kept_scores_(n_scores_ + 64),
        kept_(n_scores_ + 64),
        chosen_(rank + 1),
        squares_(rank) {}

  // `scores` are followed by their slots. `norm` is the query's squared length in their frame.
  const int32_t* pick(const double* query, const float* scores, float norm) {
    // Each slot holds the best of some scores, so enough points reach the slots' bracket.
    const float* source = has_slots_ ? scores + n_scores_ : scores;
    const float bar =
        bracket_rank(source, has_slots_ ? n_slots_ : n_scores_, rank_, rank_ / 8 + 1).low;
    // Two scores may be off in opposite ways, and ‖y‖ ≤ ‖x‖ + ‖x − y‖ for any point that matters.
    const float reach = __builtin_sqrtf(norm) + __builtin_sqrtf(abs(norm - 2 * bar));
    const float error = 2 * error_ * (norm + reach * reach) + 0x1p-90f;

    const Index n_kept = keep_above(scores, bar - error);
    const Bracket edge = bracket_rank(kept_scores_, n_kept, rank_, 2);
    Index n_sure = 0, n_close = 0;
    for (Index i = 0; i < n_kept; ++i) {
      const bool is_sure = kept_scores_[i] > edge.high + error;
      chosen_[n_sure] = kept_[n_close] = kept_[i];
      n_sure += is_sure, n_close += !is_sure & (kept_scores_[i] >= edge.low - error);
    }
    settle_close_calls(query, n_sure, n_close);
    return chosen_;
  }

 private:
  Index keep_above(const float* scores, float bar) {
    Index count = 0;
    for (Index first = 0; first < n_scores_; first += 64) {
      uint64_t bits = 0;
      for (int i = 0; i < 64; i += kLanes<float>)
        bits |= uint64_t(less_bits(splat(bar), load(scores + first + i))) << i;
      // Most words hold two bits or fewer; taking two without asking spares a hard branch.
      for (int turn = 0; turn < 2; ++turn, bits &= bits - 1)
        kept_[count] = first + __builtin_ctzll(bits | 1ull << 63), count += bits != 0;
      for_each_bit(bits, [&](int bit) { kept_[count++] = first + bit; });
    }
    for (Index i = 0; i < count; ++i) kept_scores_[i] = scores[kept_[i]];
    store(kept_scores_ + count, splat(-kInfinity<float>));
    return count;
  }

  void settle_close_calls(const double* query, Index n_sure, Index n_close) {
    for (Index at = n_sure; at < rank_; ++at) squares_[at] = kInfinity<double>, chosen_[at] = 0;
    for (Index i = 0; i < n_close; ++i) {
      const double* point = points_ + kept_[i] * round_up(d_, 8);
      const double square = squared_distance(query, point, d_, 1.0);
      Index at = min(n_sure + i, rank_ - 1);
      if (square >= squares_[at]) continue;
      for (; at > n_sure && squares_[at - 1] > square; --at)
        squares_[at] = squares_[at - 1], chosen_[at] = chosen_[at - 1];
      squares_[at] = square, chosen_[at] = kept_[i];
    }
  }

  const double* points_;
  const Index d_, rank_, n_scores_, n_slots_;
  const bool has_slots_;  // enough of them, with a point in each
  const float error_;     // with room for that of the bar itself
  Buffer<float> kept_scores_;
  Buffer<int32_t> kept_, chosen_;
  Buffer<double> squares_;
};

// Gaps are taken from one of the points, so that equal values give exactly zero.
inline void variances_of(const double* points, Index d, const int32_t* chosen, Index count,
                         double* out) {
  constexpr int lanes = kLanes<double>;
  const Index stride = round_up(d, 8);
  for_each_group<kRegisters / 4>((d + lanes - 1) / lanes, [&](Index first, auto size) {
    const double* columns = points + first * lanes;
    Vec<double> origin[size], sums[size] = {}, squares[size] = {};
    for (int v = 0; v < size; ++v) origin[v] = load(columns + chosen[0] * stride + v * lanes);
    for (Index i = 1; i < count; ++i)
      for (int v = 0; v < size; ++v) {
        const Vec<double> gap = load(columns + chosen[i] * stride + v * lanes) - origin[v];
        sums[v] += gap, squares[v] += gap * gap;
      }
    const double share = 1.0 / count;
    for (Index v = 0, j = first * lanes; v < size; ++v, j += lanes)
      store_first(out + j, (squares[v] - sums[v] * sums[v] * share) * share, d - j);
  });
}

// Scores kTileRows coded queries against the points in [first, end). A query's line of `scores`
// goes on with its slots, which take turns at keeping the best of a few scores.
inline __attribute__((noinline)) void score_points(const int32_t* queries, const int32_t* panels,
                                                   Index words, Index first, Index end,
                                                   float* scores, float* slots, Index n_slots,
                                                   Index stride) {
  constexpr int lanes = kLanes<float>;
  for (Index slot = first / kTileVectors % n_slots; first < end; first += kPanelWidth<float>) {
    const int32_t* panel = panels + (first & -64) * (words + 2) + (first & 63);
    Tile<int32_t, kTileRows, kTileVectors> tile;
    tile.fold(queries, words + 2, 1, panel, 64, words, AddPairProducts{});
    const int32_t *units = panel + words * 64, *offsets = units + 64;
    PYCLUST_UNROLL
    for (int r = 0; r < kTileRows; ++r) {
      const float unit = float_at(queries + r * (words + 2) + words);
      Vec<float> best = load(slots + r * stride + slot);
      PYCLUST_UNROLL
      for (int v = 0; v < kTileVectors; ++v) {
        const Vec<float> product = __builtin_convertvector(tile.at[r][v], Vec<float>) * unit;
        const Vec<float> score =
            product * (Vec<float>)load(units + v * lanes) + (Vec<float>)load(offsets + v * lanes);
        store(scores + r * stride + first + v * lanes, score), best = max(best, score);
      }
      store(slots + r * stride + slot, best);
    }
    slot = slot + lanes < n_slots ? slot + lanes : 0;
  }
}

// `points` are padded to a multiple of 8 columns. `panels` hold their codes, transposed 64 at a
// time; the padding has an infinite length.
template <class T>
void local_variances(const T* queries, Index n, Index d, const double* points, Index m,
                     const double* center, const int32_t* panels, Index rank, double* variances) {
  // Wide points are worth reading from memory for more queries at once.
  const Index batch = kTileRows * min<Index>(1 + d / 16, 8), words = code_words(d);
  const Index n_scores = round_up(m, 64), chunk = round_up(1 + 3000 / (words + 2), 64);
  const Index n_slots = min(n_scores / kTileVectors, round_up(3 * rank, 64));
  const Index stride = n_scores + n_slots + 16;  // a query's scores, then its slots
  Buffer<int32_t> codes(batch * (words + 2));
  Buffer<float> scores(batch * stride);
  Buffer<double> exact(d);
  NearestSet nearest(points, m, d, rank, n_slots);
  for (Index start = 0; start < n; start += batch) {
    const Index count = min(batch, n - start);
    encode_rows(queries + start * d, count, d, center, codes.data());
    for (Index i = 0; i < count; ++i)
      for (Index s = 0; s < n_slots; ++s) scores[i * stride + n_scores + s] = -kInfinity<float>;
    for (Index first = 0; first < n_scores; first += chunk)
      for (Index top = 0; top < count; top += kTileRows)
        score_points(codes + top * (words + 2), panels, words, first, min(first + chunk, n_scores),
                     scores + top * stride, scores + top * stride + n_scores, n_slots, stride);
    for (Index i = 0; i < count; ++i) {
      const float norm = -2 * float_at(codes + i * (words + 2) + words + 1);
      for (Index j = 0; j < d; ++j) exact[j] = queries[(start + i) * d + j];
      const int32_t* chosen = nearest.pick(exact, scores + i * stride, norm);
      variances_of(points, d, chosen, rank, variances + (start + i) * d);
    }
  }
}

}  // namespace pyclust::PYCLUST_LEVEL
