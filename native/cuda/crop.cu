#include "cuda/crop.h"

namespace kestrel {
namespace {

constexpr unsigned kBlockWidth = 32;
constexpr unsigned kBlockHeight = 8;

__global__ void cropKernel(Pixels pixels, FrameLayout layout, Sampling sampling, float* patch) {
  const int column = blockIdx.x * blockDim.x + threadIdx.x;
  const int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (column < sampling.side && row < sampling.side) {
    samplePixel(pixels, layout, sampling, column, row, patch);
  }
}

}  // namespace

cudaError_t launchCrop(Pixels pixels, FrameLayout layout, Sampling sampling, float* patch,
                       cudaStream_t stream) {
  const unsigned side = sampling.side;
  const dim3 grid((side + kBlockWidth - 1) / kBlockWidth, (side + kBlockHeight - 1) / kBlockHeight);
  void* arguments[] = {&pixels, &layout, &sampling, &patch};
  return cudaLaunchKernel(reinterpret_cast<const void*>(cropKernel), grid,
                          dim3(kBlockWidth, kBlockHeight), arguments, 0, stream);
}

}  // namespace kestrel
