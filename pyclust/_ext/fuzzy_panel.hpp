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
// panel fetches the next, a little at every step.
struct Lookahead {
  const char *next, *end;

  template <class Tile, class Fold = AddProduct>
  PYCLUST_INLINE void fold(Tile& tile, const double* a, Index a_row, const double* panel,
                           Index width, Index depth, Fold fold = {}) {
    const Index n_fetching = min(depth, (end - next + 127) / 128);
    const char* at = next;
    for (Index t = 0; t < n_fetching; ++t, at += 128, ++a, panel += width) {
      __builtin_prefetch(at, 0, 2), __builtin_prefetch(at + 64, 0, 2);
      tile.fold(a, a_row, 1, panel, width, 1, fold);
    }
    next = at;
    tile.fold(a, a_row, 1, panel, width, depth - n_fetching, fold);
  }
};

class FuzzyPanel {
 public:
  explicit FuzzyPanel(const FuzzyJob& job)
      : job(job),
        stride_(round_up(job.width, kDoubles)),
        floors_(job.n_views * job.k),
        room_(n_columns() + n_lines() + stride_ + stride_ / kLineRows + 2) {
    Line* const lines = room_ + n_columns();
    columns_ = room_, moved_ = numbers(lines[n_lines()]);
    origin_ = moved_ + kLineRows * (stride_ + 1);  // A load may run a vector past the last row.
    for (Index j = 0; job.origin && j < job.width; ++j) origin_[j] = job.origin[j];
    find_floors();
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
    ahead.end = ahead.next + min(kLineRows, job.n - first - count) * job.d * sizeof(T);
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
  static constexpr double kFarthest = 1e300, kNegligible = 1e-150, kRoundingError = 1e-14;

  Index n_columns() const { return job.given ? 0 : job.width; }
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

  template <class Fold>
  __attribute__((noinline)) void fold_view(Index view, Fold fold) {
    const Index start = job.view_starts[view], depth = job.view_starts[view + 1] - start;
    for_each_group<kTileRows>(job.k, [&](Index c, auto size) {
      for (int part = 0; part < kLineVectors; part += kTileVectors) {
        Tile<double, size, kTileVectors> tile;
        ahead.fold(tile, job.centers + c * job.width + start, job.width,
                   numbers(columns_[start]) + part * kDoubles, kLineRows, depth, fold);
        Line* out = squares + view * job.k + c;
        PYCLUST_UNROLL
        for (int r = 0; r < size.value; ++r) {
          PYCLUST_UNROLL
          for (int v = 0; v < kTileVectors; ++v)
            out[r][part + v] = tile.at[r][v] <= floors_[view * job.k + c + r]
                                   ? Doubles{}
                                   : min(tile.at[r][v], splat(kFarthest));
        }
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
    if (!job.given) transpose_rows();
    for (Index view = 0; view < job.n_views; ++view) {
      if (job.given) {
        for (Index c = 0; c < job.k; ++c)
          load_line(job.given + view * job.given_view_step + c * job.given_center_step,
                    squares[view * job.k + c]);
      } else if (job.row_norms) {
        fold_view(view, AddProduct{});
      } else {
        fold_view(view, AddSquaredDifference{});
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

  // With r = least D / D and t = r^(1/(m − 1)): u = t / Σt and uᵐ = u r (Σt)^(1 − m). So an entry
  // takes one power, and nothing can overflow.
  template <class Power, class Root>
  PYCLUST_INLINE void share_by(const Line* losses, Power power, Root root) {
    const Index k = job.k;
    Line *const u = memberships, *const pull = pulls;
    Line least, total = {}, factor;
    PYCLUST_EACH(v) least[v] = losses[0][v];
    for (Index c = 1; c < k; ++c) PYCLUST_EACH(v) least[v] = min(least[v], losses[c][v]);
    for (Index c = 0; c < k; ++c) PYCLUST_EACH(v) {
        const Doubles ratio = losses[c][v] > least[v] ? least[v] / losses[c][v] : splat(1.0);
        const Doubles share = power(ratio);
        u[c][v] = share, total[v] += share;
        pull[c][v] = share * ratio * (losses == distances ? splat(1.0) : pull[c][v]);
      }
    PYCLUST_EACH(v) {
      total[v] = 1 / total[v];
      const Doubles common = root(total[v]);
      objective[v] = least[v] * common, factor[v] = weights[v] * common * total[v];
    }
    for (Index c = 0; c < k; ++c) PYCLUST_EACH(v) u[c][v] *= total[v], pull[c][v] *= factor[v];
  }

  void share_hard() {
    label();
    PYCLUST_EACH(v) objective[v] = nearest[v];
    for (Index c = 0; c < job.k; ++c) {
      PYCLUST_EACH(v) pulls[c][v] = labels[v] == double(c) ? weights[v] : Doubles{};
    }
  }

  __attribute__((noinline)) void share_out() {
    PYCLUST_EACH(v) weights[v] = splat(1.0), nearest[v] = distances[0][v];
    if (job.weights) load_line(job.weights, weights);
    for (Index i = count; i < kLineRows; ++i) numbers(weights)[i] = 0;
    for (Index c = 1; c < job.k; ++c) PYCLUST_EACH(v) nearest[v] = min(nearest[v], distances[c][v]);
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
    auto any_power = [=](Doubles x) {
      const Doubles power = exp2(log2(x) * exponent);
      return min(x, power) > kNegligible ? power : Doubles{};
    };
    auto same = [](Doubles x) { return x; };
    if (job.m == 2)
      share_by(losses, same, same);
    else if (job.m == 1.5)
      share_by(losses, [](Doubles x) { return x * x; }, [](Doubles x) { return sqrt(x); });
    else if (abs(exponent - whole) < 1e-12)
      share_by(losses, [=](Doubles x) { return whole_power(x, whole); }, any_root);
    else
      share_by(losses, any_power, any_root);
  }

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
