#include "cpu/convolution.h"

#include <algorithm>
#include <cstring>
#include <memory>

#include "core/require.h"
#include "cpu/features.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace kestrel {
namespace {

// A tile is 6 pixels by a block of 16 outputs, which fills the registers. A step multiplies four
// inputs of each pixel, and a run is the eight steps that are summed in 16 bits.
constexpr int kPixels = 6, kBlock = 16, kSteps = 8, kRun = 4 * kSteps;
// A run's weights follow the values that its sums start from.
constexpr size_t kRunBytes = 4 * kBlock * (1 + kSteps);
// Few enough for their inputs to stay in the cache while each block passes over them.
constexpr size_t kMostTilesInPart = 14;
constexpr int64_t kMostSide = 4096, kMostChannels = 8192, kMostWindow = 16;

int divideUp(int count, int size) {
  return (count + size - 1) / size;
}

// Copies whole runs, and so up to a run more than `length`, which is quicker than a call to memcpy.
inline void copyRuns(uint8_t* to, const uint8_t* from, size_t length) {
  size_t at = 0;
  do {
    std::memcpy(to + at, from + at, kRun);
  } while ((at += kRun) < length);
}

// One block of outputs for some pixels. Each tile has six `inputs` for each of `taps`, and each of
// those points to `runs` runs.
struct Block {
  const uint8_t* const* inputs;
  size_t taps, runs, pixels;
  const int8_t* weights;
  const float* scales;
  float skipScale;
  const uint8_t* skip;
  uint8_t* output;
  // The bytes from one pixel to the next, and from `output` to the end of the last pixel.
  size_t stride, room;
};

#ifdef __x86_64__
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
KESTREL_AVX2 void runBlock(const Block block) {
  const size_t length = kRun * block.runs, stride = block.stride;
  const uint8_t* const* inputs = block.inputs;
  for (size_t first = 0; first < block.pixels; first += kPixels) {
    __m256i sums[2 * kPixels];
    const int8_t* weights = block.weights;
    addRun<true>(inputs, 0, weights, sums);
    for (size_t tap = 0, at = kRun; tap < block.taps; ++tap, inputs += kPixels, at = 0) {
      for (; at < length; at += kRun) addRun<false>(inputs, at, weights += kRunBytes, sums);
    }

    const float* given = block.scales;
    const __m256 scales[] = {_mm256_loadu_ps(given), _mm256_loadu_ps(given + 8),
                             _mm256_loadu_ps(given + 16), _mm256_loadu_ps(given + 24),
                             _mm256_set1_ps(block.skipScale)};
    size_t at = first * stride;
    if (at + (kPixels - 1) * stride + kBlock <= block.room) {
#pragma GCC unroll 6
      for (int i = 0; i < kPixels; ++i, at += stride) {
        finishPixel<kSkips>(sums + 2 * i, scales, kSkips ? block.skip + at : nullptr,
                            block.output + at);
      }
      continue;
    }
    for (int i = 0; i < kPixels && at < block.room; ++i, at += stride) {
      const size_t count = std::min<size_t>(kBlock, block.room - at);
      uint8_t bytes[kBlock] = {};
      if (kSkips) std::memcpy(bytes, block.skip + at, count);
      finishPixel<kSkips>(sums + 2 * i, scales, bytes, bytes);
      std::memcpy(block.output + at, bytes, count);
    }
  }
}
#else
template <bool>
void runBlock(const Block) {}
#endif

}  // namespace

Convolution::Convolution(const std::vector<int64_t>& geometry) {
  require(hasAvx2(), "The convolution needs AVX2");
  require(geometry.size() == 9, "A convolution's geometry has nine numbers");
  auto next = [at = geometry.begin()](int64_t lowest, int64_t highest) mutable {
    require(*at >= lowest && *at <= highest, "A convolution's geometry is out of range");
    return static_cast<int>(*at++);
  };
  for (int* side : {&height_, &width_}) *side = next(1, kMostSide);
  for (int* count : {&channels_, &outputs_}) *count = next(1, kMostChannels);
  for (int* length : {&size_, &stride_, &dilation_}) *length = next(1, kMostWindow);
  const int reach = dilation_ * (size_ - 1);
  padding_ = next(0, reach);
  zero_ = next(0, 255);
  require(std::min(height_, width_) + 2 * padding_ > reach, "A convolution's window does not fit");
  rows_ = divideUp(height_ + 2 * padding_ - reach, stride_);
  columns_ = divideUp(width_ + 2 * padding_ - reach, stride_);
  blocks_ = divideUp(outputs_, kBlock);
  runs_ = divideUp(size_ * size_ * channels_, kRun);
  tiles_ = divideUp(rows_ * columns_, kPixels);
  outside_.assign(channels_ + kRun, static_cast<uint8_t>(zero_));
}

std::vector<size_t> Convolution::lengths() const {
  const size_t blocks = blocks_, output = size_t{1} * rows_ * columns_ * outputs_;
  return {size_t{1} * height_ * width_ * channels_, blocks * runs_ * kRunBytes,
          blocks * 2 * kBlock + 1, output, output};
}

size_t Convolution::partsFor(size_t threads) const {
  const size_t tiles = tiles_, round = threads * kMostTilesInPart;
  return std::min(tiles, threads * ((tiles + round - 1) / round));
}

inline __attribute__((always_inline)) const uint8_t* Convolution::tapAt(const uint8_t* input,
                                                                        int row, int column,
                                                                        int down,
                                                                        int across) const {
  const int y = row * stride_ - padding_ + down * dilation_;
  const int x = column * stride_ - padding_ + across * dilation_;
  const bool inside = y >= 0 && y < height_ && x >= 0 && x < width_;
  return inside ? input + (size_t{1} * y * width_ + x) * channels_ : outside_.data();
}

// It may write up to a run of bytes past the window's end.
inline void Convolution::copyWindow(const uint8_t* input, int row, int column, uint8_t* to) const {
  const int top = row * stride_ - padding_, left = column * stride_ - padding_;
  const size_t channels = channels_, line = size_ * channels, pitch = width_ * channels;
  const size_t start = top * pitch + left * channels, end = start + (size_ - 1) * pitch + line;
  const size_t length = height_ * pitch;
  if (dilation_ == 1 && top >= 0 && left >= 0 && left + size_ <= width_ && end + kRun <= length) {
    for (size_t from = start; from < end; from += pitch, to += line)
      copyRuns(to, input + from, line);
    return;
  }
  for (int down = 0; down < size_; ++down) {
    for (int across = 0; across < size_; ++across, to += channels) {
      const uint8_t* from = tapAt(input, row, column, down, across);
      if (from == outside_.data() || from - input + channels + kRun <= length) {
        copyRuns(to, from, channels);
      } else {
        std::memcpy(to, from, channels);
      }
    }
  }
}

void Convolution::run(const Operands& operands, size_t part, size_t parts) const {
  const int first = static_cast<int>(tiles_ * part / parts) * kPixels;
  const int count = static_cast<int>(tiles_ * (part + 1) / parts) * kPixels - first;
  const int pixels = rows_ * columns_;

  // Pixels that are whole runs are read where they are. Otherwise each window is copied to a line.
  const bool inPlace = channels_ % kRun == 0;
  const size_t taps = inPlace ? size_ * size_ : 1;
  const size_t window = size_t{kRun} * runs_;
  std::vector<const uint8_t*> inputs(count * taps);
  const std::unique_ptr<uint8_t[]> lines(inPlace ? nullptr : new uint8_t[count * window + kRun]());
  int row = first / columns_, column = first % columns_;
  for (int i = 0; i < count; ++i) {
    const uint8_t** input = &inputs[i / kPixels * kPixels * taps + i % kPixels];
    if (inPlace) {
      for (int down = 0; down < size_; ++down) {
        for (int across = 0; across < size_; ++across, input += kPixels) {
          *input = tapAt(operands.input, row, column, down, across);
        }
      }
    } else {
      copyWindow(operands.input, row, column, &lines[i * window]);
      *input = &lines[i * window];
    }
    // The last tile is filled with the last pixel.
    if (first + i + 1 < pixels && ++column == columns_) column = 0, ++row;
  }

  const size_t stride = outputs_, own = std::min(count, pixels - first);
  const auto runOne = operands.skip ? runBlock<true> : runBlock<false>;
  for (size_t block = blocks_; block-- > 0;) {
    const size_t at = first * stride + block * kBlock;
    runOne({inputs.data(), taps, runs_ / taps, own, operands.weights + kRunBytes * block * runs_,
            operands.scales + 2 * kBlock * block, operands.scales[2 * kBlock * blocks_],
            operands.skip ? operands.skip + at : nullptr, operands.output + at, stride,
            own * stride - block * kBlock});
  }
}

}  // namespace kestrel
