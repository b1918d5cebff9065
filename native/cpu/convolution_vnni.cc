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
// The forms without a mask make GCC warn of an undefined value.
constexpr __mmask16 kAll = 0xffff;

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

// Scales one pixel's sums of a block, adds the `wanted` bytes of its skip if it has one, and
// rounds.
template <bool kSkips>
KESTREL_INLINE __m512i scaled(__m512i sums, const float* scales, const uint8_t* skip,
                              __m512 skipScale, __mmask16 wanted) {
  __m512 value = _mm512_fmadd_ps(_mm512_maskz_cvtepi32_ps(kAll, sums), _mm512_loadu_ps(scales),
                                 _mm512_loadu_ps(scales + kBlock));
  if (kSkips) {
    const __m512i wide = _mm512_maskz_cvtepu8_epi32(kAll, _mm_maskz_loadu_epi8(wanted, skip));
    value = _mm512_fmadd_ps(_mm512_maskz_cvtepi32_ps(kAll, wide), skipScale, value);
  }
  return _mm512_maskz_cvtps_epi32(kAll, value);
}

// Four blocks as 64 bytes, each held to the range of a byte.
KESTREL_INLINE __m512i bytesOf(const __m512i* blocks) {
  const __m512i order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
  const __m512i interleaved = _mm512_packus_epi16(_mm512_packs_epi32(blocks[0], blocks[1]),
                                                  _mm512_packs_epi32(blocks[2], blocks[3]));
  return _mm512_maskz_permutexvar_epi32(kAll, order, interleaved);
}

template <int kBlocks, bool kSkips>
KESTREL_VNNI void runBlocks(const Part part, size_t block) {
  const size_t count = std::min<size_t>(part.outputs - block * kBlock, kBlocks * kBlock);
  const __mmask64 wanted = ~uint64_t{0} >> (64 - count);
  const auto inLast = static_cast<__mmask16>(wanted >> (kBlocks - 1) * kBlock);
  const float* scales = part.scales + 2 * kBlock * block;
  for (size_t first = 0; first < part.pixels; first += kPixels) {
    __m512i sums[kPixels * kBlocks];
#pragma GCC unroll 24
    for (int i = 0; i < kPixels * kBlocks; ++i) sums[i] = _mm512_setzero_si512();
    const int8_t* row = part.weights + block * part.blockBytes;
    size_t segment = 0;
    do {
      size_t at = part.offsets[segment];
      const size_t end = at + part.length;
      do {
        addStep<kBlocks>(part.windows + first, at, row, part.blockBytes, sums);
        row += kRowBytes;
      } while ((at += kStep) < end);
    } while (++segment < part.segments);

    const __m512 skipScale = _mm512_set1_ps(part.skipScale());
#pragma GCC unroll 6
    for (int i = 0; i < kPixels; ++i) {
      if (first + i >= part.pixels) break;
      const size_t at = (first + i) * part.outputs + block * kBlock;
      __m512i blocks[kMostBlocks] = {};
#pragma GCC unroll 4
      for (int b = 0; b < kBlocks; ++b) {
        blocks[b] = scaled<kSkips>(sums[i * kBlocks + b], scales + 2 * kBlock * b,
                                   kSkips ? part.skip + at + b * kBlock : nullptr, skipScale,
                                   b + 1 < kBlocks ? kAll : inLast);
      }
      _mm512_mask_storeu_epi8(part.output + at, wanted, bytesOf(blocks));
    }
  }
}

template <bool kSkips>
void runAll(const Part& part) {
  constexpr void (*kByCount[kMostBlocks])(Part, size_t) = {
      runBlocks<1, kSkips>, runBlocks<2, kSkips>, runBlocks<3, kSkips>, runBlocks<4, kSkips>};
  for (size_t first = 0, end = part.blocks(); first < end;) {
    // A lone block would leave the multipliers waiting for loads.
    const size_t left = end - first, count = left == 5 ? 3 : std::min(left, kMostBlocks);
    kByCount[count - 1](part, first);
    first += count;
  }
}

}  // namespace

void runWithVnni(const Part& part) {
  (part.skip ? runAll<true> : runAll<false>)(part);
}

}  // namespace kestrel::convolution
#endif
