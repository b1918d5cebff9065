// Without VNNI, multiplying bytes gives sums of 16 bits, and widening those costs a second
// multiplication. ONNX Runtime widens after every step. This widens after a run, which is exact
// because the weights are rounded so that no such sum can overflow.
#include "cpu/convolution_kernels.h"

#ifdef __x86_64__
#include <immintrin.h>

#include <algorithm>
#include <cstring>

namespace kestrel::convolution {
namespace {

#define KESTREL_AVX2 __attribute__((target("avx2,fma")))
#define KESTREL_INLINE KESTREL_AVX2 inline __attribute__((always_inline))

template <bool kFirst>
KESTREL_INLINE void addRun(const uint8_t* const* inputs, size_t at, const int8_t* run,
                           __m256i* sums) {
  const auto* weights = reinterpret_cast<const __m256i*>(run);
  __m256i narrow[2 * kPixels];
#pragma GCC unroll 12
  for (int i = 0; i < 2 * kPixels; ++i) narrow[i] = _mm256_loadu_si256(weights + i % 2);
#pragma GCC unroll 8
  for (int step = 0; step < kSteps; ++step) {
    const __m256i low = _mm256_loadu_si256(weights + 2 * step + 2);
    const __m256i high = _mm256_loadu_si256(weights + 2 * step + 3);
#pragma GCC unroll 6
    for (int i = 0; i < kPixels; ++i) {
      int32_t four;
      std::memcpy(&four, inputs[i] + at + 4 * step, 4);
      const __m256i x = _mm256_set1_epi32(four);
      narrow[2 * i] = _mm256_add_epi16(narrow[2 * i], _mm256_maddubs_epi16(x, low));
      narrow[2 * i + 1] = _mm256_add_epi16(narrow[2 * i + 1], _mm256_maddubs_epi16(x, high));
      // Left to itself, the compiler regroups the additions and runs out of registers.
      asm volatile("" : "+x"(narrow[2 * i]), "+x"(narrow[2 * i + 1]));
    }
  }
  __m256i ones = _mm256_set1_epi16(1);
  asm volatile("" : "+x"(ones));
#pragma GCC unroll 12
  for (int i = 0; i < 2 * kPixels; ++i) {
    const __m256i wide = _mm256_madd_epi16(narrow[i], ones);
    sums[i] = kFirst ? wide : _mm256_add_epi32(sums[i], wide);
  }
  asm volatile("" : : "r"(sums) : "memory");
}

// Scales one pixel's 16 sums, adds its `skip` if it has one, and rounds to bytes.
template <bool kSkips>
KESTREL_INLINE void finishPixel(const __m256i* sums, const __m256* scales, const uint8_t* skip,
                                uint8_t* output) {
  __m256i halves[2];
#pragma GCC unroll 2
  for (int i = 0; i < 2; ++i) {
    __m256 value = _mm256_fmadd_ps(_mm256_cvtepi32_ps(sums[i]), scales[i], scales[2 + i]);
    if (kSkips) {
      const __m128i bytes = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(skip + 8 * i));
      value = _mm256_fmadd_ps(_mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(bytes)), scales[4], value);
    }
    halves[i] = _mm256_cvtps_epi32(value);
  }
  const __m256i words = _mm256_packs_epi32(halves[0], halves[1]);
  const __m128i bytes =
      _mm_packus_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
  _mm_storeu_si128(reinterpret_cast<__m128i*>(output), _mm_shuffle_epi32(bytes, 0xd8));
}

// A block of fewer than 16 outputs spills into the following pixels, so it must be run first.
template <bool kSkips>
KESTREL_AVX2 void runBlock(const Part part, size_t block) {
  const size_t stride = part.outputs, end = part.pixels * stride;
  for (size_t first = 0; first < part.pixels; first += kPixels) {
    __m256i sums[2 * kPixels];
    const uint8_t* const* inputs = part.windows + first;
    const int8_t* weights = part.weights + block * part.blockBytes;
    addRun<true>(inputs, 0, weights, sums);
    for (size_t segment = 0; segment < part.segments; ++segment) {
      const size_t offset = part.offsets[segment];
      for (size_t at = segment == 0 ? kRun : offset; at < offset + part.length; at += kRun) {
        addRun<false>(inputs, at, weights += kRunBytes, sums);
      }
    }

    const float* given = part.scales + 2 * kBlock * block;
    const __m256 scales[] = {_mm256_loadu_ps(given), _mm256_loadu_ps(given + 8),
                             _mm256_loadu_ps(given + 16), _mm256_loadu_ps(given + 24),
                             _mm256_set1_ps(part.skipScale())};
    size_t at = first * stride + block * kBlock;
    if (at + (kPixels - 1) * stride + kBlock <= end) {
#pragma GCC unroll 6
      for (int i = 0; i < kPixels; ++i, at += stride) {
        finishPixel<kSkips>(sums + 2 * i, scales, kSkips ? part.skip + at : nullptr,
                            part.output + at);
      }
      continue;
    }
    for (int i = 0; i < kPixels && at < end; ++i, at += stride) {
      const size_t count = std::min<size_t>(kBlock, end - at);
      uint8_t bytes[kBlock] = {};
      if (kSkips) std::memcpy(bytes, part.skip + at, count);
      finishPixel<kSkips>(sums + 2 * i, scales, bytes, bytes);
      std::memcpy(part.output + at, bytes, count);
    }
  }
}

}  // namespace

void runWithAvx2(const Part& part) {
  const auto run = part.skip ? runBlock<true> : runBlock<false>;
  for (size_t block = part.blocks(); block-- > 0;) run(part, block);
}

}  // namespace kestrel::convolution
#endif
