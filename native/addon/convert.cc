#include "addon/convert.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include "addon/handle.h"
#include "core/require.h"

namespace kestrel {
namespace {

double toNumber(Napi::Value value) {
  return value.As<Napi::Number>().DoubleValue();
}

std::string toString(Napi::Value value) {
  return value.As<Napi::String>().Utf8Value();
}

template <size_t N>
std::array<double, N> toNumbers(Napi::Value value) {
  const auto list = value.As<Napi::Object>();
  std::array<double, N> numbers;
  for (uint32_t i = 0; i < N; ++i) numbers[i] = toNumber(list.Get(i));
  return numbers;
}

Channel toChannel(Napi::Value value) {
  const auto object = value.As<Napi::Object>();
  const auto count = [&](const char* key) {
    return static_cast<int32_t>(toCount(object.Get(key), key, 0, kMaxImageBytes));
  };
  const auto density = [&](const char* key) {
    return static_cast<float>(toNumber(object.Get(key)));
  };
  return {count("offset"), count("stride"),     count("step"),      count("width"),
          count("height"), density("densityX"), density("densityY")};
}

Placement toPlacement(Napi::Value value) {
  const auto count = [object = value.As<Napi::Object>()](const char* key) {
    return static_cast<int>(toCount(object.Get(key), key, 0, kMaxPatchSide));
  };
  return {count("side"), count("x"), count("y")};
}

Batch::Values toValues(Napi::Value value) {
  const auto array = toFloatArray(value);
  return {array.Data(), array.Data() + array.ElementLength()};
}

void addCommand(Batch& batch, Napi::Object command) {
  const auto tensor = [&](const char* key) { return unwrap<Tensor>(command.Get(key)); };
  const auto count = [&](const char* key) {
    return toCount(command.Get(key), key, 0, kMaxTensorLength);
  };
  const std::string op = toString(command.Get("op"));
  if (op == "crop") {
    const Sampling sampling = toSampling(command);
    batch.crop(Image(unwrap<Image>(command.Get("frame"))), sampling, tensor("to"));
  } else if (op == "write") {
    batch.write(tensor("to"), count("offset"), toValues(command.Get("values")));
  } else if (op == "copy") {
    batch.copy(tensor("from"), count("fromOffset"), tensor("to"), count("toOffset"),
               count("length"));
  } else if (op == "run") {
    batch.run(unwrap<std::shared_ptr<Binding>>(command.Get("binding")));
  } else {
    require(op == "read", "Unknown command");
    batch.read(tensor("from"), count("offset"), count("length"));
  }
}

template <typename T>
Napi::Value toTypedArray(Napi::Env env, const std::vector<T>& values) {
  auto array = Napi::TypedArrayOf<T>::New(env, values.size());
  std::copy(values.begin(), values.end(), array.Data());
  return array;
}

}  // namespace

size_t toCount(Napi::Value value, const char* name, size_t lowest, size_t highest) {
  const double number = value.IsNumber() ? toNumber(value) : NAN;
  if (!(number >= static_cast<double>(lowest) && number <= static_cast<double>(highest)) ||
      number != std::floor(number)) {
    throw std::invalid_argument(std::string(name) + ": expected a whole number from " +
                                std::to_string(lowest) + " to " + std::to_string(highest) +
                                ", but received " + value.ToString().Utf8Value());
  }
  return static_cast<size_t>(number);
}

Napi::Uint8Array toByteArray(Napi::Value value) {
  const auto array = value.As<Napi::Uint8Array>();
  require(array.ElementSize() == 1, "Expected an array of bytes");
  return array;
}

Napi::Float32Array toFloatArray(Napi::Value value) {
  const auto array = value.As<Napi::Float32Array>();
  require(array.TypedArrayType() == napi_float32_array, "Expected a Float32Array");
  return array;
}

Sampling toSampling(Napi::Object crop) {
  const auto side = static_cast<int>(toCount(crop.Get("side"), "side", 0, kMaxTensorLength));
  const Napi::Value into = crop.Get("into");
  return planSampling(side, toNumbers<6>(crop.Get("affine")), toNumbers<2>(crop.Get("blur")),
                      into.IsUndefined() ? Placement{side, 0, 0} : toPlacement(into));
}

Bytes toBytes(Napi::Value value) {
  const auto array = toByteArray(value);
  return {array.Data(), array.Data() + array.ElementLength()};
}

FrameLayout toLayout(Napi::Value value) {
  const auto object = value.As<Napi::Object>();
  const auto channels = toVector(object.Get("channels"), toChannel);
  const auto colour = toVector(object.Get("colour"), toNumbers<4>);
  require(channels.size() == 3 && colour.size() == 3, "A layout has three channels");
  FrameLayout layout;
  for (size_t k = 0; k < 3; ++k) {
    layout.channels[k] = channels[k];
    std::copy(colour[k].begin(), colour[k].end(), layout.colour[k]);
  }
  return layout;
}

Port toPort(Napi::Value value) {
  const auto object = value.As<Napi::Object>();
  const auto toSize = [](Napi::Value size) {
    return static_cast<int64_t>(toCount(size, "shape", 1, kMaxTensorLength));
  };
  return {toString(object.Get("name")), toVector(object.Get("shape"), toSize),
          object.Get("isOutput").ToBoolean()};
}

Precision toPrecision(Napi::Value value) {
  const std::string name = toString(value);
  if (name == "fp16") return Precision::kFp16;
  if (name == "int8") return Precision::kInt8;
  require(name == "fp32", "Unknown precision");
  return Precision::kFp32;
}

Batch toBatch(Napi::Value value) {
  const auto commands = value.As<Napi::Array>();
  Batch batch;
  for (uint32_t i = 0, length = commands.Length(); i < length; ++i) {
    addCommand(batch, commands.Get(i).As<Napi::Object>());
  }
  return batch;
}

Napi::Value fromBytes(Napi::Env env, const Bytes& bytes) {
  return toTypedArray(env, bytes);
}

Napi::Value fromReads(Napi::Env env, const std::vector<Batch::Values>& reads) {
  auto array = Napi::Array::New(env, reads.size());
  for (uint32_t i = 0; i < reads.size(); ++i) array.Set(i, toTypedArray(env, reads[i]));
  return array;
}

}  // namespace kestrel
