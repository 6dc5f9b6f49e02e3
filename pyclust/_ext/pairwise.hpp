// The matrix of a distance or a kernel between rows and targets. An entry's bits depend on its own
// row and on the targets, never on the other rows.
#pragma once

#include "elementary.hpp"
#include "pairs.hpp"

namespace pyclust {

// kExpanded is kSquares by way of ‖x‖² − 2x·y + ‖y‖², which is half the arithmetic.
enum Measure { kSquares, kExpanded, kAbsolute, kLargest, kProducts };
enum Finish { kPlain, kRoot, kExp, kPower, kTanh };

// An entry is weight × finish(factor × measure(scale × row, scale × target) + offset).
struct Formula {
  Measure measure;
  Finish finish;
  double scale, factor, offset, weight;
  unsigned degree;
};

namespace PYCLUST_LEVEL {

constexpr Index kStripWidth = 256, kRowsPerSweep = 32 * kTileRows;

// The expanded form loses as many bits as its result is smaller than ‖x‖² + ‖y‖². Below this
// share of that sum, an entry is worked out again from the differences.
template <class T>
constexpr T kCloseCall = sizeof(T) == 4 ? 0x1p-3 : 0x1p-8;

// Out of line, so that rows and targets get the same bits and a matrix of X with X is symmetric.
template <class T>
__attribute__((noinline)) T direct_squares(const T* a, const T* b, Index d, T scale) {
  return squared_distance(a, b, d, scale);
}

// What `prepare_targets` keeps of m targets, laid out in the caller's memory.
template <class T>
struct Prepared {
  T *panels, *norms, *center;

  Prepared(void* room, Index m, Index d)
      : panels(static_cast<T*>(room)),
        norms(panels + round_up(m, kPanelWidth<T>) * d),
        center(norms + round_up(m, kPanelWidth<T>)) {}
};

template <class T>
void prepare_targets(const T* targets, Index m, Index d, Formula formula, void* room) {
  const auto [panels, norms, center] = Prepared<T>(room, m, d);
  std::memset(norms, 0, (center + d - norms) * sizeof(T));
  const T scale = formula.scale, share = T(1) / m;
  if (formula.measure == kExpanded) {
    for (Index i = 0; i < m; ++i)
      for (Index j = 0; j < d; ++j) center[j] += targets[i * d + j] * share;
    for (Index i = 0; i < m; ++i) norms[i] = direct_squares(targets + i * d, center, d, scale);
  }
  pack_targets(targets, m, d, center, scale, panels);
}

template <int Height, int Vectors, class T, class Fold>
PYCLUST_INLINE void fold_tile(const T* rows, Index d, const T* panel, T* strip, Fold fold) {
  for (int top = 0; top < kTileRows; top += Height) {
    Tile<T, Height, Vectors> tile;
    tile.fold(rows + top * d, d, 1, panel, kPanelWidth<T>, d, fold);
    PYCLUST_UNROLL
    for (int r = 0; r < Height; ++r) {
      PYCLUST_UNROLL
      for (int v = 0; v < Vectors; ++v)
        store(strip + (top + r) * kStripWidth + v * kLanes<T>, tile.at[r][v]);
    }
  }
}

template <int Height, class T, class Fold>
__attribute__((noinline)) void fold_strip(const T* rows, Index d, const T* panels, Index count,
                                          T* strip, Fold fold) {
  Index j = 0;
  for (; j + kPanelWidth<T> - kLanes<T> < count; j += kPanelWidth<T>)
    fold_tile<Height, kTileVectors>(rows, d, panels + j * d, strip + j, fold);
  for (Index lane = 0; j + lane < count; lane += kLanes<T>)
    fold_tile<kTileRows, 1>(rows, d, panels + j * d + lane, strip + j + lane, fold);
}

// Measures kTileRows rows against `count` targets.
template <class T>
void measure_strip(Measure measure, const T* rows, Index d, const T* panels, Index count,
                   T* strip) {
  using V = Vec<T>;
  auto run = [&](auto fold) { fold_strip<kTileRows>(rows, d, panels, count, strip, fold); };
  // The mask for `abs` takes one register more than a whole tile leaves.
  constexpr int half = kRegisters > 16 ? kTileRows : kTileRows / 2;
  auto run_abs = [&](auto fold) { fold_strip<half>(rows, d, panels, count, strip, fold); };
  switch (measure) {
    case kSquares:
      return run(AddSquaredDifference{});
    case kAbsolute:
      return run_abs([](V total, V a, V b) { return total + abs(a - b); });
    case kLargest:
      return run_abs([](V most, V a, V b) { return max(most, abs(a - b)); });
    default:
      return run(AddProduct{});
  }
}

// Turns one row's products with `count` targets into squared distances.
template <class T>
void expand_products(T* line, Index count, const T* row, T norm, const T* targets, const T* norms,
                     Index d, T scale) {
  constexpr int lanes = kLanes<T>;
  for (Index j = 0; j < count; j += lanes) {
    const Vec<T> sizes = norm + load(norms + j), squares = sizes - 2 * load(line + j);
    store(line + j, squares);
    const uint32_t present = (1u << min<Index>(lanes, count - j)) - 1;
    // Written as "not safe", so that the NaN of an overflow is a close call too.
    for_each_bit(present & ~less_bits(sizes * kCloseCall<T>, squares), [&](int lane) {
      line[j + lane] = direct_squares(row, targets + (j + lane) * d, d, scale);
    });
  }
}

template <class T>
__attribute__((noinline)) void finish_strip(const Formula& formula, const T* strip, Index n,
                                            Index count, bool add, T* out, Index m) {
  using V = Vec<T>;
  constexpr int lanes = kLanes<T>;
  const T factor = formula.factor * (formula.finish == kExp ? kLog2E : 1);
  const T offset = formula.offset, weight = formula.weight;
  auto run = [&](auto finish) {
    for (Index r = 0; r < n; ++r, strip += kStripWidth, out += m) {
      auto entries = [&](Index j) { return weight * finish(factor * load(strip + j) + offset); };
      Index j = 0;
      for (; j + lanes <= count; j += lanes)
        store(out + j, add ? load(out + j) + entries(j) : entries(j));
      if (j == count) continue;
      const V last = entries(j);
      // A whole line may spill into the next ones, which are written later.
      if (!add && count == m && j + lanes <= (n - r) * m) {
        store(out + j, last);
        continue;
      }
      for (int lane = 0; lane < lanes - 1 && j + lane < count; ++lane)
        out[j + lane] = add ? out[j + lane] + last[lane] : last[lane];
    }
  };
  switch (formula.finish) {
    case kPlain:
      return run([](V x) { return x; });
    case kRoot:
      return run([](V x) { return sqrt(x); });
    case kExp:
      return run([](V x) { return exp2(x); });
    case kPower:
      return run([degree = formula.degree](V x) { return whole_power(x, degree); });
    case kTanh:
      return run([](V x) { return tanh(x); });
  }
}

// Writes the n × m matrix to `out`, or adds it.
template <class T>
void fill_pairwise(const T* rows, Index n, Index d, const void* all_targets, Index m,
                   Formula formula, void* room, bool add, void* entries) {
  const auto [panels, norms, center] = Prepared<T>(room, m, d);
  const T* const targets = static_cast<const T*>(all_targets);
  T* const out = static_cast<T*>(entries);
  const T scale = formula.scale;
  const bool is_expanded = formula.measure == kExpanded;
  const Index sweep = targets_per_sweep<T>(d, kStripWidth);
  Buffer<T> moved(min(kRowsPerSweep, round_up(n, kTileRows)) * d), strip(kTileRows * kStripWidth);
  T row_norms[kRowsPerSweep];
  // Narrow rows leave all panels in cache, and the output is then best written in order.
  const Index step = m * d * sizeof(T) <= 512 * 1024 ? kTileRows : kRowsPerSweep;
  for (Index top = 0; top < n; top += step) {
    const Index height = min(step, n - top);
    if (is_expanded)
      move_rows(rows + top * d, height, d, center, scale, moved.data());
    else
      for (Index j = 0; j < height * d; ++j) moved[j] = rows[top * d + j] * scale;
    for (Index i = 0; is_expanded && i < height; ++i)
      row_norms[i] = direct_squares(rows + (top + i) * d, center, d, scale);
    for (Index first = 0; first < m; first += sweep)
      for (Index i = 0; i < height; i += kTileRows) {
        const Index count = min(sweep, m - first), n_lines = min<Index>(kTileRows, height - i);
        measure_strip(formula.measure, moved + i * d, d, panels + first * d, count, strip.data());
        for (Index r = 0; is_expanded && r < n_lines; ++r)
          expand_products(strip + r * kStripWidth, count, rows + (top + i + r) * d,
                          row_norms[i + r], targets + first * d, norms + first, d, scale);
        finish_strip(formula, strip.data(), n_lines, count, add, out + (top + i) * m + first, m);
      }
  }
}

}  // namespace PYCLUST_LEVEL

PYCLUST_PASS(prepare_targets)
PYCLUST_PASS(fill_pairwise)

}  // namespace pyclust
