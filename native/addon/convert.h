// JavaScript values to the core's and back. lib/runtime/native.ts gives their shapes.
#pragma once

#include <napi.h>

#include <stdexcept>
#include <vector>

#include "core/backend.h"
#include "core/batch.h"
#include "core/failure.h"

namespace kestrel {

inline Napi::Error codedError(Napi::Env env, const char* code, const char* message) {
  auto error = Napi::Error::New(env, message);
  error.Set("code", code);
  return error;
}

// Turns the core's exceptions into JavaScript's: misuse is a RangeError.
template <typename Call>
Napi::Value translatingErrors(Napi::Env env, Call call) {
  try {
    return call();
  } catch (const Napi::Error&) {
    throw;
  } catch (const std::invalid_argument& error) {
    throw Napi::RangeError::New(env, error.what());
  } catch (const std::bad_alloc&) {
    throw codedError(env, kOutOfMemory, "Out of memory");
  } catch (const Failure& failure) {
    throw codedError(env, failure.code(), failure.what());
  } catch (const std::exception& error) {
    throw Napi::Error::New(env, error.what());
  }
}

template <typename Convert>
auto toVector(Napi::Value value, Convert convert) {
  const auto array = value.As<Napi::Array>();
  std::vector<decltype(convert(value))> items;
  for (uint32_t i = 0, length = array.Length(); i < length; ++i) {
    items.push_back(convert(array.Get(i)));
  }
  return items;
}

size_t toCount(Napi::Value value, const char* name, size_t lowest, size_t highest);
Napi::Uint8Array toByteArray(Napi::Value value);
Napi::Float32Array toFloatArray(Napi::Value value);
Sampling toSampling(Napi::Object crop);
Bytes toBytes(Napi::Value value);
FrameLayout toLayout(Napi::Value value);
Port toPort(Napi::Value value);
Precision toPrecision(Napi::Value value);
Batch toBatch(Napi::Value value);

Napi::Value fromBytes(Napi::Env env, const Bytes& bytes);
Napi::Value fromReads(Napi::Env env, const std::vector<Batch::Values>& reads);

}  // namespace kestrel
