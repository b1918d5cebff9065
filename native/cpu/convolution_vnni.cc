// With AVX-512 VNNI, one instruction adds four products of bytes to each of a block's 32-bit sums.
#include "cpu/convolution_kernels.h"

#ifdef __x86_64__
#include <immintrin.h>

#include <algorithm>
#include <cstring>

namespace kestrel::convolution {
namespace {

#define KESTREL_VNNI __attribute__((target("avx512f,avx512bw,avx512vl,avx512vnni")))
#define KESTREL_INLINE KESTREL_VNNI inline __attribute__((always_inline))

// The sums of a tile by this many blocks fill the registers.
constexpr size_t kMostBlocks = 4;

template <int kBlocks>
KESTREL_INLINE void addStep(const uint8_t* const* inputs, size_t at, const int8_t* row,
                            size_t blockBytes, __m512i* sums) {
  __m512i weights[kBlocks];
#pragma GCC unroll 4
  for (int b = 0; b < kBlocks; ++b) weights[b] = _mm512_loadu_si512(row + b * blockBytes);
#pragma GCC unroll 6
  for (int i = 0; i < kPixels; ++i) {
    int32_t four;
    std::memcpy(&four, inputs[i] + at, 4);
    const __m512i x = _mm512_set1_epi32(four);
    // Given the intrinsic, GCC copies each sum to another register and runs out of them.
#pragma GCC unroll 4
    for (int b = 0; b < kBlocks; ++b) {
      asm("vpdpbusd %2, %1, %0" : "+v"(sums[i * kBlocks + b]) : "v"(x), "v"(weights[b]));
    }
  }
}

// Scales one pixel's sums of a block, adds its skip if it has one, and stores the `wanted` bytes.
template <bool kSkips>
KESTREL_INLINE void finish(const Part& part, __m512i sums, const float* scales, __m512 skipScale,
                           size_t at, __mmask16 wanted) {
  __m512 value = _mm512_fmadd_ps(_mm512_maskz_cvtepi32_ps(wanted, sums), _mm512_loadu_ps(scales),
                                 _mm512_loadu_ps(scales + kBlock));
  if (kSkips) {
    const __m512i skip =
        _mm512_maskz_cvtepu8_epi32(wanted, _mm_maskz_loadu_epi8(wanted, part.skip + at));
    value = _mm512_fmadd_ps(_mm512_maskz_cvtepi32_ps(wanted, skip), skipScale, value);
  }
  const __m512i rounded = _mm512_maskz_max_epi32(wanted, _mm512_maskz_cvtps_epi32(wanted, value),
                                                 _mm512_setzero_si512());
  _mm_mask_storeu_epi8(part.output + at, wanted, _mm512_maskz_cvtusepi32_epi8(wanted, rounded));
}

template <int kBlocks, bool kSkips>
KESTREL_VNNI void runBlocks(const Part part, size_t block) {
  const size_t blockBytes = part.blockBytes(), length = kRun * part.runs;
  const size_t inLast = std::min<size_t>(part.outputs - (block + kBlocks - 1) * kBlock, kBlock);
  const auto last = static_cast<__mmask16>((1u << inLast) - 1);
  const float* scales = part.scales + 2 * kBlock * block;
  const uint8_t* const* inputs = part.inputs;
  for (size_t first = 0; first < part.pixels; first += kPixels) {
    __m512i sums[kPixels * kBlocks];
#pragma GCC unroll 24
    for (int i = 0; i < kPixels * kBlocks; ++i) sums[i] = _mm512_setzero_si512();
    const int8_t* row = part.weights + block * blockBytes;
    for (size_t tap = 0; tap < part.taps; ++tap, inputs += kPixels) {
      for (size_t at = 0; at < length; at += kRun, row += kRunBytes) {
#pragma GCC unroll 8
        for (int step = 0; step < kSteps; ++step) {
          addStep<kBlocks>(inputs, at + 4 * step, row + (1 + step) * kRowBytes, blockBytes, sums);
        }
      }
    }
    const __m512 skipScale = _mm512_set1_ps(part.skipScale());
#pragma GCC unroll 6
    for (int i = 0; i < kPixels; ++i) {
      if (first + i >= part.pixels) break;
#pragma GCC unroll 4
      for (int b = 0; b < kBlocks; ++b) {
        finish<kSkips>(part, sums[i * kBlocks + b], scales + 2 * kBlock * b, skipScale,
                       (first + i) * part.outputs + (block + b) * kBlock,
                       b + 1 < kBlocks ? 0xffff : last);
      }
    }
  }
}

template <bool kSkips>
void runAll(const Part& part) {
  constexpr void (*kByCount[kMostBlocks])(Part, size_t) = {
      runBlocks<1, kSkips>, runBlocks<2, kSkips>, runBlocks<3, kSkips>, runBlocks<4, kSkips>};
  for (size_t block = 0; block < part.blocks(); block += kMostBlocks) {
    kByCount[std::min(part.blocks() - block, kMostBlocks) - 1](part, block);
  }
}

}  // namespace

void runWithVnni(const Part& part) {
  (part.skip ? runAll<true> : runAll<false>)(part);
}

}  // namespace kestrel::convolution
#endif
