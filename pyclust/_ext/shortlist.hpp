#pragma once

#include "simd.hpp"

namespace pyclust::PYCLUST_LEVEL {

// One query's best points so far, nearest first; of equally near points, the first offered.
struct Shortlist {
  double* squares;
  Index* indices;
  Index size;

  PYCLUST_INLINE double worst() const { return squares[size - 1]; }

  PYCLUST_INLINE void offer(double square, Index index) const {
    if (square >= worst()) return;
    Index at = size - 1;
    for (; at > 0 && squares[at - 1] > square; --at)
      squares[at] = squares[at - 1], indices[at] = indices[at - 1];
    squares[at] = square, indices[at] = index;
  }
};

}  // namespace pyclust::PYCLUST_LEVEL
