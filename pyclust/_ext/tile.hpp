// The two moves that most passes are made of: turning rows into a panel with one row per lane,
// and combining a few rows with a panel in registers.
#pragma once

#include "simd.hpp"

namespace pyclust::PYCLUST_LEVEL {

// The even (Half = 0) or odd runs of `Run` lanes, from a and b in turn.
template <int Half, int Run, class V, int... Lane>
PYCLUST_INLINE V interleave(V a, V b, std::integer_sequence<int, Lane...>) {
  constexpr int jump = sizeof...(Lane) - Run;
#ifdef __clang__
  return __builtin_shufflevector(a, b, (Lane + Half * Run + Lane / Run % 2 * jump)...);
#else
  return __builtin_shuffle(a, b, decltype(a < b){(Lane + Half * Run + Lane / Run % 2 * jump)...});
#endif
}

// Swaps ever larger blocks across the diagonal, as few such shuffles cross a vector's halves.
template <int Run = 1, class V, int N>
PYCLUST_INLINE void transpose(V (&square)[N]) {
  constexpr auto lanes = std::make_integer_sequence<int, N>{};
  PYCLUST_UNROLL
  for (int i = 0; i < N; ++i) {
    if (i & Run) continue;
    const V a = square[i], b = square[i + Run];
    square[i] = interleave<0, Run>(a, b, lanes), square[i + Run] = interleave<1, Run>(a, b, lanes);
  }
  if constexpr (2 * Run < N) transpose<2 * Run>(square);
}

// Calls emit(feature, vector) with each feature of the kLanes<T> rows from `first` on, one row
// per lane. Lanes past row n - 1 repeat that row.
template <class T, class Stored, class Emit>
PYCLUST_INLINE void for_each_column(const Stored* rows, Index n, Index d, Index first, Emit emit) {
  constexpr int lanes = kLanes<T>;
  // A load may run on into the next rows, but not past the last.
  const bool has_room = (first + lanes - 1) * d + round_up(d, lanes) <= n * d;
  for (Index column = 0; column < d; column += lanes) {
    const Index count = min<Index>(lanes, d - column);
    if (has_room) {
      Vec<T> square[lanes];
      PYCLUST_UNROLL
      for (int i = 0; i < lanes; ++i) square[i] = load_as<T>(rows + (first + i) * d + column);
      transpose(square);
      PYCLUST_UNROLL
      for (int j = 0; j < lanes; ++j)
        if (j < count) emit(column + j, square[j]);
    } else {
      for (Index j = column; j < column + count; ++j) {
        T values[lanes];
        for (int i = 0; i < lanes; ++i) values[i] = T(rows[min(first + i, n - 1) * d + j]);
        emit(j, load(values));
      }
    }
  }
}

// Writes the `width` rows from `first` on as a d × width panel of adjust(feature, values).
// `width` is a multiple of kLanes<T>.
template <class T, class Stored, class Out, class Adjust>
PYCLUST_INLINE void pack_panel(const Stored* rows, Index n, Index d, Index first, Index width,
                               Out* panel, Adjust adjust) {
  for (Index i = 0; i < width; i += kLanes<T>)
    for_each_column<T>(rows, n, d, first + i, [&](Index j, Vec<T> values) {
      store(panel + j * width + i, adjust(j, values));
    });
}

struct AddProduct {
  template <class V>
  PYCLUST_INLINE V operator()(V total, V a, V b) const {
    return total + a * b;
  }
};

// A Rows × Vectors block of running totals that stays in registers.
template <class T, int Rows, int Vectors>
struct Tile {
  Vec<T> at[Rows][Vectors] = {};

  // For t < depth: at[r][v] = fold(at[r][v], a[r * a_row + t * a_step], panel[t * width + v]).
  template <class Fold = AddProduct>
  PYCLUST_INLINE void fold(const T* a, Index a_row, Index a_step, const T* panel, Index width,
                           Index depth, Fold fold = {}) {
    for (Index t = 0; t < depth; ++t, a += a_step, panel += width) {
      Vec<T> b[Vectors];
      PYCLUST_UNROLL
      for (int v = 0; v < Vectors; ++v) b[v] = load(panel + v * kLanes<T>);
      PYCLUST_UNROLL
      for (int r = 0; r < Rows; ++r) {
        const Vec<T> value = splat(a[r * a_row]);
        PYCLUST_UNROLL
        for (int v = 0; v < Vectors; ++v) at[r][v] = fold(at[r][v], value, b[v]);
      }
    }
  }
};

// The largest tile that leaves registers for its operands.
constexpr int kTileRows = 6, kTileVectors = kRegisters / 8;

// Covers [0, n) with calls visit(first, size), where size is a compile-time constant: Most for
// as long as it fits, then whatever is left.
template <int Most, class Visit>
PYCLUST_INLINE void for_each_group(Index n, Visit visit, Index first = 0) {
  for (; first + Most <= n; first += Most) visit(first, std::integral_constant<int, Most>{});
  if constexpr (Most > 1)
    if (first < n) for_each_group<Most - 1>(n, visit, first);
}

}  // namespace pyclust::PYCLUST_LEVEL
