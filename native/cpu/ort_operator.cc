#include "cpu/ort_operator.h"

#include <exception>
#include <utility>

#include "cpu/convolution.h"
#include "cpu/max_pool.h"
#include "cpu/quantise.h"

namespace kestrel {
namespace {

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
  Kernel(const OrtOperator& op, Geometry geometry)
      : op(op),
        operator_(op.kind.make(std::move(geometry))),
        lengths_(operator_->inputLengths()),
        shape_(operator_->outputShape()),
        parts_(operator_->partsFor(op.pool.threads())) {}

  void run(OrtKernelContext* context) const {
    OrtValue* output = nullptr;
    check(op.api.KernelContext_GetOutput(context, 0, shape_.data(), shape_.size(), &output));
    Operator::Operands operands{{}, dataOf(output)};
    for (size_t i = 0; i < lengths_.size(); ++i) operands.inputs[i] = input(context, i);
    op.pool.run(parts_, [&](size_t part) { operator_->run(operands, part, parts_); });
  }

  const OrtOperator& op;

 private:
  void* dataOf(const OrtValue* value) const {
    void* data = nullptr;
    check(op.api.GetTensorMutableData(const_cast<OrtValue*>(value), &data));
    return data;
  }

  const void* input(const OrtKernelContext* context, size_t index) const {
    const OrtValue* value = nullptr;
    check(op.api.KernelContext_GetInput(context, index, &value));
    if (!value && index >= op.kind.required) return nullptr;
    OrtTensorTypeAndShapeInfo* info = nullptr;
    check(op.api.GetTensorTypeAndShape(value, &info));
    size_t length = 0;
    OrtStatus* status = op.api.GetTensorShapeElementCount(info, &length);
    op.api.ReleaseTensorTypeAndShapeInfo(info);
    check(status);
    require(length == lengths_[index], "An operand does not fit its operator's geometry");
    return dataOf(value);
  }

  std::unique_ptr<Operator> operator_;
  std::vector<size_t> lengths_;
  std::vector<int64_t> shape_;
  size_t parts_;
};

template <typename T>
std::unique_ptr<Operator> make(Geometry geometry) {
  return std::make_unique<T>(std::move(geometry));
}

const OrtOperator::Kind& kindOf(const ort::CustomOp* op) {
  return static_cast<const OrtOperator*>(op)->kind;
}

}  // namespace

std::vector<OrtOperator> OrtOperator::all(const ort::Api& api, ThreadPool& pool) {
  using ort::kFloat32, ort::kInt8, ort::kUint8;
  return {
      {{"Conv", make<Convolution>, {kUint8, kInt8, kFloat32, kUint8}, 3, kUint8}, api, pool},
      {{"MaxPool", make<MaxPool>, {kUint8}, 1, kUint8}, api, pool},
      {{"QuantiseImage", make<QuantiseImage>, {kFloat32, kFloat32}, 2, kUint8}, api, pool},
      {{"Dequantise", make<Dequantise>, {kUint8, kFloat32}, 2, kFloat32}, api, pool},
  };
}

OrtOperator::OrtOperator(Kind kind, const ort::Api& api, ThreadPool& pool)
    : kind(std::move(kind)), api(api), pool(pool) {
  using Op = const ort::CustomOp*;
  GetName = [](Op op) { return kindOf(op).name; };
  GetExecutionProviderType = [](Op) -> const char* { return nullptr; };
  GetInputTypeCount = [](Op op) { return kindOf(op).inputTypes.size(); };
  GetInputType = [](Op op, size_t index) { return kindOf(op).inputTypes[index]; };
  GetInputCharacteristic = [](Op op, size_t index) {
    return index < kindOf(op).required ? ort::kRequired : ort::kOptional;
  };
  GetInputMemoryType = [](Op, size_t) { return ort::kDefaultMemory; };
  GetOutputTypeCount = [](Op) { return size_t{1}; };
  GetOutputType = [](Op op, size_t) { return kindOf(op).outputType; };
  GetOutputCharacteristic = [](Op, size_t) { return ort::kRequired; };
  CreateKernelV2 = [](Op given, const void*, const OrtKernelInfo* info, void** kernel) {
    const auto& op = *static_cast<const OrtOperator*>(given);
    return statusOf(op.api, [&] {
      size_t count = 0;
      check(op.api.KernelInfoGetAttributeArray_int64(info, "geometry", nullptr, &count));
      std::vector<int64_t> geometry(count);
      check(op.api.KernelInfoGetAttributeArray_int64(info, "geometry", geometry.data(), &count));
      *kernel = new Kernel(op, Geometry(std::move(geometry)));
    });
  };
  KernelComputeV2 = [](void* given, OrtKernelContext* context) {
    const auto& kernel = *static_cast<const Kernel*>(given);
    return statusOf(kernel.op.api, [&] { kernel.run(context); });
  };
  KernelDestroy = [](void* kernel) { delete static_cast<Kernel*>(kernel); };
}

}  // namespace kestrel
