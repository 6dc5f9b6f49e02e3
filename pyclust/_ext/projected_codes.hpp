// Rows as 16-bit integers, whose products take half the instructions that float32's do.
#pragma once

#include "pairs.hpp"

namespace pyclust::PYCLUST_LEVEL {

// A row less a centre is coded as words of two integers each, and then two floats: the unit of
// those integers, and −½ of the row's squared length.
inline Index code_words(Index d) { return (d + 1) / 2; }

inline float float_at(const int32_t* word) {
  float value;
  return std::memcpy(&value, word, sizeof value), value;
}

// The integers of a row make a vector of length 32,000, so that no sum of products overflows.
template <class T>
void encode_rows(const T* rows, Index n, Index d, const double* center, int32_t* codes) {
  const Index words = code_words(d);
  Buffer<int16_t> digits(2 * words);
  Buffer<double> row(d);
  for (; n > 0; --n, rows += d, codes += words + 2) {
    for (Index j = 0; j < d; ++j) row[j] = rows[j];
    const double square = squared_distance(row.data(), center, d, 1.0);
    const double unit = __builtin_sqrt(square + 0x1p-100) / 32000, steps = 1 / unit;
    for (Index j = 0; j < d; ++j)
      digits[j] = int32_t((row[j] - center[j]) * steps + 32768.5) - 32768;
    const float sizes[] = {float(unit), float(-square / 2)};
    std::memcpy(codes, digits, words * sizeof *codes);
    std::memcpy(codes + words, sizes, sizeof sizes);
  }
}

// x·y − ½‖y‖² from two codes is off by at most this × (‖x‖² + ‖y‖²).
inline float code_error(Index d) {
  const float rounding = __builtin_sqrtf(d) / 64000;
  return rounding * (1 + rounding) + 0x1p-21f;
}

struct AddPairProducts {
  PYCLUST_INLINE Vec<int32_t> operator()(Vec<int32_t> total, Vec<int32_t> a, Vec<int32_t> b) const {
#ifdef PYCLUST_X86
    using Words = Vec<long long>;
    return total + (Vec<int32_t>)PYCLUST_X86(madd_epi16)((Words)a, (Words)b);
#else
    return total + (a << 16 >> 16) * (b << 16 >> 16) + (a >> 16) * (b >> 16);
#endif
  }
};

}  // namespace pyclust::PYCLUST_LEVEL
