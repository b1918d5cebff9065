// Checks the CUDA device against the CPU's. It needs a GPU, but neither Node nor TensorRT.
#include <algorithm>
#include <cstdio>
#include <stdexcept>
#include <string>

#include "core/batch.h"
#include "cpu/cpu_device.h"
#include "cuda/crop.h"
#include "cuda/cuda_device.h"
#include "test/crop_cases.h"

namespace kestrel {
namespace {

constexpr int kCrops = 500;
constexpr int kCaptures = 50;

void expect(bool condition, const char* what) {
  if (!condition) throw std::runtime_error(what);
}

std::vector<float> cropOn(Device& device, const CropCases::Case& crop) {
  const Tensor patch = device.allocateTensor(crop.patchLength());
  Batch batch;
  batch.write(patch, 0, Batch::Values(patch.length, kUntouched));
  batch.crop(crop.imageOn(device), crop.sampling, patch);
  batch.read(patch, 0, patch.length);
  return batch.execute(device)[0];
}

void checkCrops(CudaDevice& gpu) {
  CpuDevice cpu;
  CropCases cases;
  float worst = 0;
  for (int i = 0; i < kCrops; ++i) {
    const CropCases::Case crop = cases.next();
    worst = std::max(worst, largestDifference(cropOn(gpu, crop), cropOn(cpu, crop)));
  }
  std::printf("%d crops differ from the CPU's by at most %g grey levels\n", kCrops, worst);
  expect(worst <= kCropTolerance, "the crops disagree");
}

void checkCopies(CudaDevice& gpu) {
  const Tensor first = gpu.allocateTensor(4), second = gpu.allocateTensor(4);
  Batch batch;
  batch.write(first, 1, {1, 2, 3});
  batch.copy(first, 2, second, 1, 2);
  batch.read(second, 0, 4);
  expect(batch.execute(gpu)[0] == Batch::Values{0, 2, 3, 0}, "a write, copy or read went wrong");
}

// A captured crop and copy must read the frame as it is at each launch.
void checkCapture(CudaDevice& gpu) {
  CpuDevice cpu;
  CropCases cases;
  for (int i = 0; i < kCaptures; ++i) {
    CropCases::Case crop = cases.next();
    const Image image = crop.imageOn(gpu);
    const size_t length = crop.patchLength();
    const Tensor patch = gpu.allocateTensor(length), copy = gpu.allocateTensor(length);
    const std::vector<float> blank(length, kUntouched);
    gpu.upload(patch.data.get(), blank.data(), length);
    gpu.finish();
    const GraphExec graph = captureGraph([&](cudaStream_t stream) {
      KESTREL_CUDA(
          launchCrop(image.pixels(), image.layout(), crop.sampling, patch.data.get(), stream));
      KESTREL_CUDA(cudaMemcpyAsync(copy.data.get(), patch.data.get(), length * sizeof(float),
                                   cudaMemcpyDeviceToDevice, stream));
    });
    for (int launch = 0; launch < 2; ++launch) {
      std::reverse(crop.bytes.begin(), crop.bytes.end());
      std::copy(crop.bytes.begin(), crop.bytes.end(), image.memory().host.get());
      std::vector<float> result(length);
      KESTREL_CUDA(cudaGraphLaunch(graph.get(), gpu.stream()));
      gpu.download(result.data(), copy.data.get(), length);
      gpu.finish();
      expect(largestDifference(result, cropOn(cpu, crop)) <= kCropTolerance,
             "a CUDA graph did not see its new input");
    }
  }
}

// As when TensorRT refuses to be captured. The device must be good afterwards.
void checkFailedCapture(CudaDevice& gpu) {
  std::string reason;
  try {
    captureGraph([](cudaStream_t) { throw std::runtime_error("refused"); });
  } catch (const std::runtime_error& error) {
    reason = error.what();
  }
  expect(reason == "refused", "a failed capture did not give its reason");
  checkCopies(gpu);
}

}  // namespace
}  // namespace kestrel

int main() {
  try {
    kestrel::CudaDevice gpu;
    std::printf("%s\n", gpu.properties().name);
    kestrel::checkCrops(gpu);
    kestrel::checkCopies(gpu);
    kestrel::checkCapture(gpu);
    kestrel::checkFailedCapture(gpu);
    std::puts("passed");
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "failed: %s\n", error.what());
    return 1;
  }
}
