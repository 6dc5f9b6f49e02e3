// Minimises ½‖Fᵀx‖² + qᵀx on a box by proximal points, each found by a semismooth Newton method.
//
// Adding Σ (xⱼ − centreⱼ)² / 2stepⱼ to the objective makes x a function of p unknowns y:
//     x(y) = clip(centre − step × g),  g = Fy + q.
// The proximal point is where r = y − Fᵀx(y) vanishes, and r is the gradient of a convex, piecewise
// quadratic function of y. Each round finds that point, moves the centre there and lengthens the
// steps. Once the right rows are strictly inside their bounds ("free"), a round is one linear
// solve.
#pragma once

#include "box_newton.hpp"

namespace pyclust {
namespace PYCLUST_LEVEL {

class ProximalNewton {
 public:
  ProximalNewton(const BoxProblem& box, double* x, int (*interrupted)())
      : box_(box),
        size_(round_up(box.n, kPanelRows)),
        interrupted_(interrupted),
        system_(box),
        best_(x) {}

  // The number of Newton steps taken, or −1 if interrupted.
  Index run(const double* start) {
    begin(start);
    double best_gap = kInfinity<double>;
    int n_stalls = 0;
    for (int round = 0; round < kMostRounds && n_stalls < 4; ++round) {
      const Index before = n_steps_;
      recentre();
      const Outcome outcome = find_proximal_point();
      if (outcome == kInterrupted) return -1;
      if (outcome == kSingular) {
        stiffness_ = stiffest_ = stiffness_ / 100;
        continue;
      }
      const bool is_settled = outcome == kExact && n_steps_ == before + 1;
      const double estimate = outcome == kExact ? estimated_gap() : kInfinity<double>;
      if (estimate < kAim / 100 || (is_settled && stiffness_ >= min(1e7, stiffest_))) {
        const double gap = refresh();
        n_stalls += gap > best_gap / 2 && best_gap < 1e3 * kAim;
        if (gap < best_gap) best_gap = gap, std::memcpy(best_, x_, size_ * sizeof(double));
        if (gap < kAim) break;
        // Long steps magnify rounding errors. Where those spoilt x, shorter ones mend it.
        if (gap > 100 * estimate && stiffness_ > 1e6) {
          stiffness_ /= 1e4;
          continue;
        }
      }
      const double growth = is_settled ? 1000 : 8;
      reach_ *= growth, stiffness_ = min(stiffness_ * growth, stiffest_);
      reach_ = min(reach_, 1e300);
    }
    if (best_gap == kInfinity<double>) std::memcpy(best_, x_, size_ * sizeof(double));
    return n_steps_;
  }

 private:
  enum Outcome { kExact, kNear, kSingular, kInterrupted };
  static constexpr double kAim = 1e-10;
  static constexpr Index kLongRow = 32;  // From here on, a few rows cost less than their panel.
  static constexpr int kMostRounds = 100, kMostSteps = 200;

  Doubles lower(Index j) const { return load(box_.lower + j); }
  Doubles upper(Index j) const { return load(box_.upper + j); }
  uint32_t free_bits(Index j, Doubles x) const {
    return less_bits(lower(j), x) & less_bits(x, upper(j));
  }
  Doubles unclipped(Index j, Doubles g) const { return load(centre_ + j) - load(steps_ + j) * g; }

  double objective() const { return dot(y_, y_, box_.p) / 2 + dot(box_.q, x_, size_); }

  double absolute_gap() const {
    Doubles gaps = {};
    for (Index j = 0; j < size_; j += kDoubles)
      gaps += gap_terms(box_, j, load(x_ + j), load(g_ + j));
    return sum_lanes(gaps);
  }

  double estimated_gap() const {
    return absolute_gap() / (abs(objective()) + std::numeric_limits<double>::min());
  }

  // Recomputes y and g from x, which drops the rounding errors of their updates.
  double refresh() {
    std::memset(r_, 0, box_.p * sizeof(double));
    return relative_gap(box_, x_, y_, g_);
  }

  void begin(const double* start) {
    Doubles widths = {};
    for (Index j = 0; j < size_; j += kDoubles) {
      store(x_ + j, clip(load(start + j), lower(j), upper(j)));
      widths += upper(j) - lower(j);
    }
    multiply_transposed(box_, x_, y_);
    multiply(box_, y_,
             [&](Index j, Doubles product) { store(g_ + j, product + load(box_.q + j)); });
    const double gap = absolute_gap();
    reach_ = gap > 0 ? 50 * sum_lanes(widths) / gap : 1;
    stiffness_ = 3;
  }

  // A row's step lets a slope of 1 / reach cross its box, but is at most `stiffness` times the
  // step that would be exact for that row alone.
  void recentre() {
    n_free_ = 0;
    for (Index j = 0; j < size_; j += kDoubles) {
      const Doubles x = load(x_ + j);
      store(centre_ + j, x);
      store(steps_ + j,
            min(stiffness_ / load(box_.squared_norms + j), reach_ * (upper(j) - lower(j))));
      for_each_bit(free_bits(j, x), [&](int lane) { free_[n_free_++] = j + lane; });
    }
  }

  Outcome find_proximal_point() {
    // The first step keeps the centre's free rows, which x(y) would throw against their bounds.
    for (Index i = 0; i < n_free_; ++i) lag_[i] = g_[free_[i]];
    for (int step = 0; step < kMostSteps; ++step) {
      ++n_steps_;
      if (should_stop()) return kInterrupted;
      if (!system_.solve(free_, n_free_, steps_, lag_, r_, d_)) return kSingular;
      if (step == 0) std::memset(lag_, 0, n_free_ * sizeof(double));
      bool crosses = false;
      multiply(box_, d_, [&](Index j, Doubles rate) {
        store(rates_ + j, rate);
        const Doubles x = load(x_ + j),
                      next = clip(unclipped(j, load(g_ + j) + rate), lower(j), upper(j));
        crosses |= (less_bits(lower(j), x) ^ less_bits(lower(j), next)) |
                   (less_bits(x, upper(j)) ^ less_bits(next, upper(j)));
      });
      const double length = crosses ? search_line(step == 0) : 1;
      const double moved = move(length);
      if (!crosses) return kExact;
      // An error that is no larger than the move itself is left to the next round.
      if (dot(r_, r_, box_.p) <= 3 * moved) return kNear;
      if (length == 0 && step > 0) return kExact;
    }
    return kNear;
  }

  // The slope of the function of y at `length` along d, and its curvature there.
  void probe(double length, double& slope, double& curvature) const {
    Doubles slopes = {}, curvatures = {};
    for (Index j = 0; j < size_; j += kDoubles) {
      const Doubles rate = load(rates_ + j), wanted = unclipped(j, load(g_ + j) + length * rate);
      const Doubles x = clip(wanted, lower(j), upper(j));
      slopes += rate * (load(x_ + j) - x);
      curvatures += x == wanted ? load(steps_ + j) * rate * rate : 0;
    }
    const double square = dot(d_, d_, box_.p);
    slope = dot(d_, r_, box_.p) + length * square + sum_lanes(slopes);
    curvature = square + sum_lanes(curvatures);
  }

  // Newton's method on the slope, which rises piecewise linearly, inside a shrinking bracket.
  double search_line(bool is_first_step) const {
    double slope, curvature, low = 0, high = kInfinity<double>, length = 1;
    slope = dot(d_, r_, box_.p);
    if (is_first_step) probe(0, slope, curvature);  // Until then x is the centre, and not x(y).
    if (!(slope < 0)) return 0;
    const double enough = 0.05 * -slope;
    double low_slope = slope, high_slope = 0;
    for (int trial = 0; trial < 60; ++trial) {
      probe(length, slope, curvature);
      if (abs(slope) <= enough) return length;
      (slope < 0 ? low : high) = length, (slope < 0 ? low_slope : high_slope) = slope;
      length -= slope / curvature;
      if (!(low < length && length < high))
        length = low + (high - low) * (trial % 2 ? 0.5 : low_slope / (low_slope - high_slope));
    }
    return low;
  }

  // Moves y along d, and x, g, r and the free rows with it. Returns Σ (x − centre)² / step.
  double move(double length) {
    add_scaled(y_, length, d_, box_.p);
    add_scaled(r_, length, d_, box_.p);
    std::memset(sums_, 0, box_.p * sizeof(Doubles));
    Doubles moved = {};
    Index n_free = 0;
    for (Index first = 0; first < size_; first += kPanelRows) {
      double changes[kPanelRows];
      uint32_t changed = 0, free = 0;
      PYCLUST_UNROLL
      for (int i = 0; i < kPanelRows; i += kDoubles) {
        const Index j = first + i;
        const Doubles g = load(g_ + j) + length * load(rates_ + j);
        const Doubles x = clip(unclipped(j, g), lower(j), upper(j));
        const Doubles change = x - load(x_ + j), shift = x - load(centre_ + j);
        store(g_ + j, g), store(x_ + j, x), store(changes + i, change);
        moved += shift == 0 ? 0 : shift / load(steps_ + j) * shift;
        changed |= less_bits(Doubles{}, abs(change)) << i;
        free |= free_bits(j, x) << i;
      }
      if (box_.p >= kLongRow && __builtin_popcount(changed) <= kPanelRows / 2)
        for_each_bit(changed, [&](int i) {
          add_scaled(r_, -changes[i], box_.rows + (first + i) * box_.p, box_.p);
        });
      else if (changed)
        add_panel(box_, first, changes, sums_);
      for_each_bit(free, [&](int i) { free_[n_free++] = first + i; });
    }
    for (Index column = 0; column < box_.p; ++column) r_[column] -= sum_lanes(sums_[column]);
    n_free_ = n_free;
    return sum_lanes(moved);
  }

  // Asking takes the interpreter's lock, so it waits until some milliseconds of work are done.
  bool should_stop() {
    work_ += (box_.p + 8.0) * (8 * size_ + n_free_ * min(n_free_, box_.p));
    if (work_ < 3e8) return false;
    work_ = 0;
    return interrupted_();
  }

  const BoxProblem& box_;
  const Index size_;
  int (*const interrupted_)();
  NewtonSystem system_;
  double* const best_;
  Buffer<double> x_{size_}, centre_{size_}, steps_{size_}, g_{size_}, rates_{size_}, lag_{size_};
  Buffer<double> y_{box_.p}, r_{box_.p}, d_{box_.p};
  Buffer<Doubles> sums_{box_.p};
  Buffer<Index> free_{size_};
  Index n_free_ = 0, n_steps_ = 0;
  double reach_ = 0, stiffness_ = 0, stiffest_ = 1e13, work_ = 0;
};

// x may be the same array as `start`.
template <class>
Index solve_box(const double* start, const BoxProblem* box, double* x, int (*interrupted)()) {
  return ProximalNewton(*box, x, interrupted).run(start);
}

template <class>
double judge_box(const double* x, const BoxProblem* box) {
  for (Index j = 0; j < box->n; j += kDoubles) {
    const Doubles values = load(x + j);
    if (less_bits(values, load(box->lower + j)) | less_bits(load(box->upper + j), values))
      return kInfinity<double>;
  }
  return relative_gap(*box, x, Buffer<double>(box->p),
                      Buffer<double>(round_up(box->n, kPanelRows)));
}

}  // namespace PYCLUST_LEVEL

PYCLUST_PASS(judge_box)
PYCLUST_PASS(pack_factor)
PYCLUST_PASS(solve_box)

}  // namespace pyclust
