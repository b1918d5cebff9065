#include "cpu/ort_convolution.h"

#include <atomic>
#include <exception>
#include <iterator>
#include <vector>

#include "core/require.h"
#include "cpu/convolution.h"

namespace kestrel {
namespace {

constexpr int kInputTypes[] = {ort::kUint8, ort::kInt8, ort::kFloat32, ort::kUint8};
constexpr size_t kSkip = 3;

struct Refusal {
  OrtStatus* status;
};

void check(OrtStatus* status) {
  if (status) throw Refusal{status};
}

// No exception may pass through the library.
template <typename Job>
OrtStatus* statusOf(const ort::Api& api, Job job) {
  try {
    job();
    return nullptr;
  } catch (const Refusal& refusal) {
    return refusal.status;
  } catch (const std::exception& error) {
    return api.CreateStatus(ort::kFailed, error.what());
  }
}

class Kernel {
 public:
  Kernel(const OrtConvolution& op, const std::vector<int64_t>& geometry)
      : api(op.api),
        convolution_(geometry),
        lengths_(convolution_.lengths()),
        shape_(convolution_.outputShape()),
        parts_(convolution_.partsFor(op.threads)) {}

  void run(OrtKernelContext* context) const {
    OrtValue* output = nullptr;
    check(api.KernelContext_GetOutput(context, 0, shape_.data(), shape_.size(), &output));
    struct Work {
      const Kernel& kernel;
      Convolution::Operands operands;
      std::atomic<bool> failed{false};
    } work{*this,
           {input<uint8_t>(context, 0), input<int8_t>(context, 1), input<float>(context, 2),
            input<uint8_t>(context, kSkip), dataOf<uint8_t>(output)}};
    const auto runPart = [](void* given, size_t part) {
      Work& work = *static_cast<Work*>(given);
      try {
        work.kernel.convolution_.run(work.operands, part, work.kernel.parts_);
      } catch (const std::bad_alloc&) {
        work.failed = true;
      }
    };
    check(api.KernelContext_ParallelFor(context, runPart, parts_, 0, &work));
    if (work.failed) throw std::bad_alloc();
  }

  const ort::Api& api;

 private:
  template <typename T>
  T* dataOf(const OrtValue* value) const {
    void* data = nullptr;
    check(api.GetTensorMutableData(const_cast<OrtValue*>(value), &data));
    return static_cast<T*>(data);
  }

  template <typename T>
  const T* input(const OrtKernelContext* context, size_t index) const {
    const OrtValue* value = nullptr;
    check(api.KernelContext_GetInput(context, index, &value));
    if (!value && index == kSkip) return nullptr;
    OrtTensorTypeAndShapeInfo* info = nullptr;
    check(api.GetTensorTypeAndShape(value, &info));
    size_t length = 0;
    OrtStatus* status = api.GetTensorShapeElementCount(info, &length);
    api.ReleaseTensorTypeAndShapeInfo(info);
    check(status);
    require(length == lengths_[index], "A convolution's operand does not fit its geometry");
    return dataOf<T>(value);
  }

  Convolution convolution_;
  std::vector<size_t> lengths_;
  std::vector<int64_t> shape_;
  size_t parts_;
};

}  // namespace

OrtConvolution::OrtConvolution(const ort::Api& api, int threads) : api(api), threads(threads) {
  using Op = const ort::CustomOp*;
  GetName = [](Op) { return "Conv"; };
  GetExecutionProviderType = [](Op) -> const char* { return nullptr; };
  GetInputTypeCount = [](Op) { return std::size(kInputTypes); };
  GetInputType = [](Op, size_t index) { return kInputTypes[index]; };
  GetInputCharacteristic = [](Op, size_t index) {
    return index == kSkip ? ort::kOptional : ort::kRequired;
  };
  GetInputMemoryType = [](Op, size_t) { return ort::kDefaultMemory; };
  GetOutputTypeCount = [](Op) { return size_t{1}; };
  GetOutputType = [](Op, size_t) { return ort::kUint8; };
  GetOutputCharacteristic = [](Op, size_t) { return ort::kRequired; };
  CreateKernelV2 = [](Op given, const void*, const OrtKernelInfo* info, void** kernel) {
    const auto& op = *static_cast<const OrtConvolution*>(given);
    return statusOf(op.api, [&] {
      size_t count = 0;
      check(op.api.KernelInfoGetAttributeArray_int64(info, "geometry", nullptr, &count));
      std::vector<int64_t> geometry(count);
      check(op.api.KernelInfoGetAttributeArray_int64(info, "geometry", geometry.data(), &count));
      *kernel = new Kernel(op, geometry);
    });
  };
  KernelComputeV2 = [](void* given, OrtKernelContext* context) {
    const auto& kernel = *static_cast<const Kernel*>(given);
    return statusOf(kernel.api, [&] { kernel.run(context); });
  };
  KernelDestroy = [](void* kernel) { delete static_cast<Kernel*>(kernel); };
}

}  // namespace kestrel
