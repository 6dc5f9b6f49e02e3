// The problem ½‖Fᵀx‖² + qᵀx on a box: products with F, and the duality gap of an answer.
#pragma once

#include "cholesky.hpp"

namespace pyclust {

// F is kept a second time as p × kPanelRows panels, so that each lane has a row of its own.
constexpr int kPanelRows = 32;

// All vectors but `rows` are padded with zeros to whole panels.
struct BoxProblem {
  std::ptrdiff_t n, p;
  const double *rows, *panels, *squared_norms, *q, *lower, *upper;
};

namespace PYCLUST_LEVEL {

constexpr int kPanelVectors = kPanelRows / kDoubles;
constexpr double kEpsilon = std::numeric_limits<double>::epsilon();

PYCLUST_INLINE Doubles clip(Doubles x, Doubles lower, Doubles upper) {
  return min(max(x, lower), upper);
}

template <class>
void pack_factor(const double* rows, Index n, Index p, double* panels, double* squared_norms) {
  Doubles lane;
  for (int i = 0; i < kDoubles; ++i) lane[i] = i;
  for (Index first = 0; first < round_up(n, kPanelRows); first += kDoubles) {
    double* panel = panels + first / kPanelRows * kPanelRows * p + first % kPanelRows;
    Doubles squares = {};
    for_each_column<double>(rows, n, p, first, [&](Index column, Doubles values) {
      values = lane < double(n - first) ? values : 0;
      squares += values * values;
      store(panel + column * kPanelRows, values);
    });
    store(squared_norms + first, squares);
  }
}

// Calls emit(j, values) with each vector of Fy, or of whatever else `fold` sums along the rows.
template <class Emit, class Fold = AddProduct>
PYCLUST_INLINE void multiply(const BoxProblem& box, const double* y, Emit emit, Fold fold = {}) {
  for (Index first = 0; first < box.n; first += kPanelRows) {
    Tile<double, 1, kPanelVectors> tile;
    tile.fold(y, 0, 1, box.panels + first * box.p, kPanelRows, box.p, fold);
    PYCLUST_UNROLL
    for (int v = 0; v < kPanelVectors; ++v) emit(first + v * kDoubles, tile.at[0][v]);
  }
}

// Adds one panel's share of Fᵀx to `sums`, which has a vector for each column.
template <class Fold = AddProduct>
PYCLUST_INLINE void add_panel(const BoxProblem& box, Index first, const double* x, Doubles* sums,
                              Fold fold = {}) {
  const double* panel = box.panels + first * box.p;
  Doubles weights[kPanelVectors];
  std::memcpy(weights, x, sizeof weights);
  for (Index column = 0; column < box.p; ++column, panel += kPanelRows) {
    Doubles sum = {};
    PYCLUST_UNROLL
    for (int v = 0; v < kPanelVectors; ++v) sum = fold(sum, weights[v], load(panel + v * kDoubles));
    sums[column] += sum;
  }
}

template <class Fold = AddProduct>
void multiply_transposed(const BoxProblem& box, const double* x, double* y, Fold fold = {}) {
  Buffer<Doubles> sums(box.p);
  for (Index first = 0; first < box.n; first += kPanelRows)
    add_panel(box, first, x + first, sums, fold);
  for (Index column = 0; column < box.p; ++column) y[column] = sum_lanes(sums[column]);
}

struct AddMagnitude {
  PYCLUST_INLINE Doubles operator()(Doubles total, Doubles a, Doubles b) const {
    return total + abs(a) * abs(b);
  }
};

PYCLUST_INLINE Doubles gap_terms(const BoxProblem& box, Index j, Doubles x, Doubles g) {
  return max(g * (x - load(box.lower + j)), g * (x - load(box.upper + j)));
}

// The duality gap of x over the size of its objective. Leaves Fᵀx in y and the gradient in g.
//
// A gap that is not plainly negligible gets two allowances. The part of each slope that is within
// its rounding error does not count, as no x could remove it. And an objective near zero counts as
// a millionth of what the variables' slopes are worth, each over its own natural step.
inline double relative_gap(const BoxProblem& box, const double* x, double* y, double* g) {
  multiply_transposed(box, x, y);
  Doubles gaps = {}, linear = {};
  multiply(box, y, [&](Index j, Doubles product) {
    const Doubles q = load(box.q + j);
    store(g + j, product + q);
    gaps += gap_terms(box, j, load(x + j), product + q);
    linear += q * load(x + j);
  });
  const double objective = abs(dot(y, y, box.p) / 2 + sum_lanes(linear));
  if (!(objective + sum_lanes(gaps) < kInfinity<double>)) return kInfinity<double>;
  if (sum_lanes(gaps) < 1e-10 * objective) return sum_lanes(gaps) / objective;

  Buffer<double> magnitudes(box.p);
  multiply_transposed(box, x, magnitudes, AddMagnitude{});
  Doubles worth = gaps = Doubles{};
  const auto add_terms = [&](Index j, Doubles magnitude) {
    const Doubles q = abs(load(box.q + j)), noise = 2 * kEpsilon * (magnitude + q);
    gaps += gap_terms(box, j, load(x + j), load(g + j) - clip(load(g + j), -noise, noise));
    worth += q * min(q / load(box.squared_norms + j), load(box.upper + j) - load(box.lower + j));
  };
  multiply(box, magnitudes, add_terms, AddMagnitude{});
  const double gap = sum_lanes(gaps);
  return gap == 0 ? 0 : gap / max(objective, 1e-6 * sum_lanes(worth));
}

}  // namespace PYCLUST_LEVEL
}  // namespace pyclust
