// From a few rows to their memberships, with one row per lane and everything in float64.
//
// The columns fall into views. A view gives a squared distance s between each row and each centre,
// and each of its terms adds strength × s to Q, or strength × 2(1 − exp(−rate × s)) if it has a
// rate. The dissimilarity D is Q, or 1 − exp(−βQ) if β > 0, and memberships go as D^(−1/(m − 1)).
#pragma once

#include "elementary.hpp"
#include "pairs.hpp"

namespace pyclust {

struct FuzzyJob {
  // Of a row's d values, the pass sees (row[columns] × factor − origin) × scale, which has `width`.
  // Each of the three pointers may be null.
  std::ptrdiff_t n, d, width;
  const std::ptrdiff_t* columns;
  const double *factors, *origin;
  double scale;
  const double* weights;  // or null

  std::ptrdiff_t k, n_views, n_terms;
  const std::ptrdiff_t *view_starts, *term_views;
  const double *strengths, *rates;
  double beta, m;  // m = 1 asks for hard memberships

  // Without norms s is ‖x − v‖², and with them it is row's norm − 2x·v + centre's norm. The caller
  // may supply ‖x − v‖² or x·v, for each view, centre and row, in place of the centres.
  const double *row_norms, *center_norms;  // views × n, and k × views
  const double* centers;                   // k × width
  const double* given;
  std::ptrdiff_t given_view_step, given_center_step;
};

namespace PYCLUST_LEVEL {

using Doubles = Vec<double>;
constexpr int kDoubles = kLanes<double>, kLineVectors = 4;
constexpr Index kLineRows = kLineVectors * kDoubles;

// One number for each row of a panel.
using Line = Doubles[kLineVectors];
#define PYCLUST_EACH(v) PYCLUST_UNROLL for (int v = 0; v < kLineVectors; ++v)

PYCLUST_INLINE double* numbers(Line& line) { return reinterpret_cast<double*>(line); }

// A panel is read in one burst, which the processor does not foresee. So the arithmetic on each
// panel fetches the next, at an even pace: memory stalls on requests that come faster than that.
struct Lookahead {
  const char *next, *end;
  Index pace;  // bytes for 16 multiply-adds of vectors

  PYCLUST_INLINE void fetch(Index n_steps) {
    const char* at = next;
    for (const char* stop = at + min(n_steps * pace / 16, end - at); at < stop; at += 64)
      __builtin_prefetch(at, 0, 2);
    next = at;
  }
};

// GCC would rather load a value again for each use, which is slow where it is not aligned.
PYCLUST_INLINE Doubles in_register(Doubles values) {
#ifdef __x86_64__
  asm("" : "+v"(values));
#endif
  return values;
}

class FuzzyPanel {
 public:
  // `n_readings` is how often the pass multiplies each row with each centre.
  FuzzyPanel(const FuzzyJob& job, int n_readings)
      : job(job),
        is_wide_(is_wide(job)),
        stride_(round_up(job.width, kDoubles)),
        floors_(job.n_views * job.k),
        room_(n_columns() + n_lines() + stride_ + stride_ / kLineRows + 2) {
    Line* const lines = room_ + n_columns();
    columns_ = room_, moved_ = numbers(lines[n_lines()]);
    origin_ = moved_ + kLineRows * (stride_ + 1);  // A load may run a vector past the last row.
    for (Index j = 0; job.origin && j < job.width; ++j) origin_[j] = job.origin[j];
    find_floors();
    ahead.pace = 1 + 16 * kVectorBytes / (n_readings * job.k);
    for (Index t = 0; t < job.n_terms; ++t) has_slopes |= job.rates[t] > 0;
    is_plain_ = job.n_terms == 1 && !has_slopes && job.strengths[0] == 1;
    const Index all = job.n_views * job.k;
    squares = lines, slopes = squares + all, parts = is_plain_ ? squares : slopes + all;
    memberships = lines + 3 * all, pulls = memberships + job.k, damped_ = pulls + job.k;
    distances = job.n_views == 1 ? parts : damped_ + job.k;
  }

  // Fills in everything below for the rows from `first` on. Spare lanes repeat the last row.
  template <class T>
  void visit(const T* all_rows, Index first) {
    first_ = first, count = min(kLineRows, job.n - first);
    ahead.next = reinterpret_cast<const char*>(all_rows + (first + count) * job.d);
    const Index n_bytes = min(kLineRows, job.n - first - count) * job.d * sizeof(T);
    ahead.end = ahead.next + (n_bytes <= kMostFetched ? n_bytes : 0);
    move(all_rows + first * job.d);
    measure();
    if (!is_plain_) combine();
    share_out();
  }

  // Sets `labels`. Far from all centres Q levels off, and the squares break the tie.
  PYCLUST_INLINE void label() {
    Line best, least;
    PYCLUST_EACH(v) best[v] = Doubles{}, least[v] = splat(kInfinity<double>);
    for (Index c = 0; c < job.k; ++c) {
      Line total;
      PYCLUST_EACH(v) total[v] = distances[c][v] == nearest[v] ? squares[c][v] : least[v];
      for (Index view = 1; view < job.n_views; ++view)
        PYCLUST_EACH(v) total[v] += squares[view * job.k + c][v];
      PYCLUST_EACH(v) {
        const auto is_better = total[v] < least[v];
        best[v] = is_better ? splat(double(c)) : best[v],
        least[v] = is_better ? total[v] : least[v];
      }
    }
    PYCLUST_EACH(v) labels[v] = best[v];
  }

  const FuzzyJob& job;
  Lookahead ahead;
  bool has_slopes = false;
  Index count, row_step;
  const double* rows;              // as the pass sees them, `row_step` apart
  Line *squares, *parts, *slopes;  // views × k: s, the view's part of Q, and its derivative in s
  Line *distances, *memberships;   // k: Q, and u unless it is hard
  Line* pulls;                     // k: weight × uᵐ × exp(−βQ)
  Line labels;
  Line weights, nearest, objective;  // nearest is the least Q, and objective is Σ uᵐD

 private:
  static constexpr double kFarthest = 1e300, kRoundingError = 1e-14;
  static constexpr double kNegligible = -500;  // log₂ of a share that counts as 0

  static constexpr Index kLeastWide = 12 * kDoubles, kMostFetched = 128 * 1024;

  static bool is_wide(const FuzzyJob& job) {
    for (Index view = 0; view < job.n_views; ++view)
      if (job.view_starts[view + 1] - job.view_starts[view] < kLeastWide) return false;
    return true;
  }

  Index n_columns() const { return job.given || is_wide_ ? 0 : job.width; }
  Index n_lines() const { return (3 * job.n_views + 4) * job.k; }

  // The mean of equal rows misses them by a rounding error. Such a distance must count as 0, or
  // two centres on those rows would trade them for ever.
  void find_floors() {
    for (Index view = 0; !job.given && view < job.n_views; ++view)
      for (Index c = 0; c < job.k; ++c) {
        const Index start = job.view_starts[view], size = job.view_starts[view + 1] - start;
        const double *center = job.centers + c * job.width + start, *zeros = moved_;
        floors_[view * job.k + c] =
            job.row_norms ? -kInfinity<double>
                          : squared_distance(center, zeros, size, 10 * kRoundingError);
      }
  }

  PYCLUST_INLINE void load_line(const double* values, Line& line) const {
    if (count == kLineRows) {
      PYCLUST_EACH(v) line[v] = load(values + first_ + v * kDoubles);
    } else {
      for (Index i = 0; i < kLineRows; ++i) numbers(line)[i] = values[first_ + min(i, count - 1)];
    }
  }

  template <class T>
  void move(const T* from) {
    const Index d = job.d, width = job.width, left = (job.n - first_) * d;
    const double scale = job.scale, *origin = origin_;
    if constexpr (std::is_same_v<T, double>) {
      const bool is_as_seen = !job.columns && !job.factors && !job.origin && scale == 1;
      if (is_as_seen && kLineRows * d + kDoubles <= left) return void((rows = from, row_step = d));
    }
    rows = moved_, row_step = stride_;
    for (Index i = 0; i < kLineRows; ++i) {
      const Index at = min(i, count - 1);
      const T* row = from + at * d;
      const double factor = job.factors ? job.factors[first_ + at] : 1;
      double* to = moved_ + i * stride_;
      if (job.columns || at * d + stride_ > left) {
        for (Index j = 0; j < width; ++j)
          to[j] = (row[job.columns ? job.columns[j] : j] * factor - origin[j]) * scale;
      } else {  // What spills over from the next row lands in padding, which nothing uses.
        for (Index j = 0; j < width; j += kDoubles)
          store(to + j, (load_as<double>(row + j) * factor - load(origin + j)) * scale);
      }
    }
  }

  PYCLUST_INLINE void keep_square(Index at, int v, Doubles square) {
    squares[at][v] = square <= floors_[at] ? Doubles{} : min(square, splat(kFarthest));
  }

  // Narrow views have one row in each lane.
  template <class Fold>
  __attribute__((noinline)) void fold_across(Index view, Fold fold) {
    const Index start = job.view_starts[view], depth = job.view_starts[view + 1] - start;
    for_each_group<kTileRows>(job.k, [&](Index c, auto size) {
      for (int part = 0; part < kLineVectors; part += kTileVectors) {
        ahead.fetch(size * kTileVectors * depth);
        Tile<double, size, kTileVectors> tile;
        tile.fold(job.centers + c * job.width + start, job.width, 1,
                  numbers(columns_[start]) + part * kDoubles, kLineRows, depth, fold);
        PYCLUST_UNROLL
        for (int r = 0; r < size.value; ++r) {
          PYCLUST_UNROLL
          for (int v = 0; v < kTileVectors; ++v)
            keep_square(view * job.k + c + r, part + v, tile.at[r][v]);
        }
      }
    });
  }

  // Wide views have one column in each lane, so that only their totals need transposing.
  template <class Fold>
  __attribute__((noinline)) void fold_along(Index view, Fold fold) {
    constexpr Index kStretch = 16 * kDoubles;
    const Index start = job.view_starts[view], depth = job.view_starts[view + 1] - start;
    const Index width = job.width, step = row_step, whole = depth / kDoubles * kDoubles;
    Doubles lanes;
    for (int lane = 0; lane < kDoubles; ++lane) lanes[lane] = depth - kDoubles + lane;
    const auto is_left = lanes >= double(whole);  // in the vector that ends with the view
    for (int v = 0; v < kLineVectors; ++v)
      for_each_group<2>(job.k, [&](Index c, auto size) {
        const double* row = rows + v * kDoubles * step + start;
        const double* center = job.centers + c * width + start;
        Doubles totals[size][kDoubles] = {};
        auto add = [&](Index j, auto read) {
          PYCLUST_UNROLL
          for (int i = 0; i < kDoubles; ++i) {
            const Doubles values = in_register(read(row + i * step + j));
            PYCLUST_UNROLL
            for (int r = 0; r < size.value; ++r)
              totals[r][i] = fold(totals[r][i], read(center + r * width + j), values);
          }
        };
        for (Index j = 0; j < whole;) {
          const Index stop = min(j + kStretch, whole);
          ahead.fetch(size * (stop - j));
          for (; j < stop; j += kDoubles) add(j, [](const double* at) { return load(at); });
        }
        if (whole < depth)
          add(depth - kDoubles, [&](const double* at) { return is_left ? load(at) : Doubles{}; });
        PYCLUST_UNROLL
        for (int r = 0; r < size.value; ++r) {
          transpose(totals[r]);
          PYCLUST_UNROLL
          for (int i = 1; i < kDoubles; ++i) totals[r][0] += totals[r][i];
          keep_square(view * job.k + c + r, v, totals[r][0]);
        }
      });
  }

  void transpose_rows() {
    const Index width = job.width, step = row_step;
    for (int v = 0; v < kLineVectors; ++v)
      for (Index j = 0; j < width; j += kDoubles) {
        Doubles square[kDoubles];
        PYCLUST_UNROLL
        for (int i = 0; i < kDoubles; ++i) square[i] = load(rows + (v * kDoubles + i) * step + j);
        transpose(square);
        PYCLUST_UNROLL
        for (int i = 0; i < kDoubles; ++i)
          if (j + i < width) columns_[j + i][v] = square[i];
      }
  }

  __attribute__((noinline)) void measure() {
    if (n_columns()) transpose_rows();
    for (Index view = 0; view < job.n_views; ++view) {
      if (job.given) {
        for (Index c = 0; c < job.k; ++c)
          load_line(job.given + view * job.given_view_step + c * job.given_center_step,
                    squares[view * job.k + c]);
      } else if (job.row_norms) {
        is_wide_ ? fold_along(view, AddProduct{}) : fold_across(view, AddProduct{});
      } else {
        is_wide_ ? fold_along(view, AddSquaredDifference{})
                 : fold_across(view, AddSquaredDifference{});
      }
      if (!job.row_norms) continue;
      Line norms;
      load_line(job.row_norms + view * job.n, norms);
      for (Index c = 0; c < job.k; ++c) {
        Line& s = squares[view * job.k + c];
        const double norm = job.center_norms[c * job.n_views + view];
        PYCLUST_EACH(v) {
          const Doubles sizes = norms[v] + norm, square = sizes - 2 * s[v];
          s[v] = square > sizes * kRoundingError ? square : Doubles{};
        }
      }
    }
  }

  __attribute__((noinline)) void combine() {
    const Index k = job.k;
    for (Index t = 0; t < job.n_terms; ++t) {
      const Index view = job.term_views[t];
      const bool is_first = t == 0 || view != job.term_views[t - 1];
      const double strength = job.strengths[t], rate = job.rates[t];
      const Line* s = squares + view * k;
      Line *part = parts + view * k, *slope = slopes + view * k;
      auto add = [&](Doubles& to, Doubles value) { to = is_first ? value : to + value; };
      for (Index c = 0; c < k; ++c) {
        if (rate == 0) {
          PYCLUST_EACH(v) add(part[c][v], strength * s[c][v]), add(slope[c][v], splat(strength));
          continue;
        }
        PYCLUST_EACH(v) {
          Doubles power, excess;
          split_exp2(s[c][v] * (-rate * kLog2E), power, excess);
          add(part[c][v], 2 * strength * ((1 - power) - power * excess));
          add(slope[c][v], 2 * strength * rate * (power * excess + power));
        }
      }
    }
    for (Index c = 0; job.n_views > 1 && c < k; ++c) {
      Line total = {};
      for (Index view = 0; view < job.n_views; ++view)
        PYCLUST_EACH(v) total[v] += parts[view * k + c][v];
      PYCLUST_EACH(v) distances[c][v] = total[v];
    }
  }

  PYCLUST_INLINE void find_least(const Line* lines, Line& out) const {
    Line least;  // Unlike `out`, it can stay in registers.
    PYCLUST_EACH(v) least[v] = lines[0][v];
    for (Index c = 1; c < job.k; ++c) PYCLUST_EACH(v) least[v] = min(least[v], lines[c][v]);
    PYCLUST_EACH(v) out[v] = least[v];
  }

  // With r = least D / D and t = r^(1/(m − 1)): u = t / Σt and uᵐ = u r (Σt)^(1 − m). So an entry
  // takes one power, and nothing can overflow. `raise` turns r into t, in loops of its own: the
  // processor overlaps short chains of dependent steps much better than one long one.
  template <class Raise, class Root>
  PYCLUST_INLINE void share_by(const Line* losses, Raise raise, Root root) {
    const Index k = job.k;
    Line *const u = memberships, *const pull = pulls;
    const bool is_damped = losses != distances;
    Line least, total = {}, factor;
    find_least(losses, least);
    for (Index c = 0; c < k; ++c) PYCLUST_EACH(v) {
        const Doubles ratio = losses[c][v] > least[v] ? least[v] / losses[c][v] : splat(1.0);
        u[c][v] = ratio, pull[c][v] = is_damped ? ratio * pull[c][v] : ratio;
      }
    raise();
    for (Index c = 0; c < k; ++c) PYCLUST_EACH(v) total[v] += u[c][v];
    PYCLUST_EACH(v) {
      total[v] = 1 / total[v];
      const Doubles common = root(total[v]);
      objective[v] = least[v] * common, factor[v] = weights[v] * common * total[v];
    }
    for (Index c = 0; c < k; ++c)
      PYCLUST_EACH(v) pull[c][v] *= u[c][v] * factor[v], u[c][v] *= total[v];
  }

  void share_hard() {
    label();
    PYCLUST_EACH(v) objective[v] = nearest[v];
    for (Index c = 0; c < job.k; ++c) {
      PYCLUST_EACH(v) pulls[c][v] = labels[v] == double(c) ? weights[v] : Doubles{};
    }
  }

  __attribute__((noinline)) void share_out() {
    PYCLUST_EACH(v) weights[v] = splat(1.0);
    if (job.weights) load_line(job.weights, weights);
    for (Index i = count; i < kLineRows; ++i) numbers(weights)[i] = 0;
    find_least(distances, nearest);
    if (job.m == 1) return share_hard();

    const double rate = -job.beta * kLog2E;
    for (Index c = 0; job.beta > 0 && c < job.k; ++c) PYCLUST_EACH(v) {
        Doubles power, excess;
        split_exp2(distances[c][v] * rate, power, excess);
        damped_[c][v] = (1 - power) - power * excess, pulls[c][v] = power * excess + power;
      }
    const Line* losses = job.beta > 0 ? damped_ : distances;
    const double rise = job.m - 1, exponent = 1 / rise;
    const unsigned whole = min(exponent + 0.5, 32.0);
    auto any_root = [=](Doubles x) { return exp2(log2(x) * rise); };
    auto each = [u = memberships, k = job.k](auto change) {
      for (Index c = 0; c < k; ++c) PYCLUST_EACH(v) u[c][v] = change(u[c][v]);
    };
    auto any_power = [=] {
      each([=](Doubles x) { return x > 0 ? log2(x) * exponent : splat(kNegligible); });
      each([=](Doubles x) { return x > kNegligible ? exp2(x) : Doubles{}; });
    };
    auto same = [](Doubles x) { return x; };
    if (job.m == 2)
      share_by(losses, [] {}, same);
    else if (job.m == 1.5)
      share_by(
          losses, [=] { each([](Doubles x) { return x * x; }); },
          [](Doubles x) { return sqrt(x); });
    else if (abs(exponent - whole) < 1e-12)
      share_by(losses, [=] { each([=](Doubles x) { return whole_power(x, whole); }); }, any_root);
    else
      share_by(losses, any_power, any_root);
  }

  const bool is_wide_;
  const Index stride_;
  Buffer<double> floors_;
  Buffer<Line> room_;
  double *moved_, *origin_;
  Line *columns_, *damped_;
  Index first_;
  bool is_plain_;
};

}  // namespace PYCLUST_LEVEL
}  // namespace pyclust
