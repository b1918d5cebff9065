// Native objects as opaque JavaScript values, which end when released or collected.
#pragma once

#include <napi.h>

#include <memory>
#include <utility>
#include <variant>

#include "core/program.h"
#include "core/require.h"

namespace kestrel {

using Handle =
    std::variant<std::monostate, Tensor, Image, std::shared_ptr<Program>, std::shared_ptr<Binding>>;

// An address in this addon makes the tag differ between the CPU's addon and the GPU's.
inline napi_type_tag handleTag() {
  static const char anchor = 0;
  return {0x6b65737472656c21, reinterpret_cast<uintptr_t>(&anchor)};
}

inline Napi::Value wrap(Napi::Env env, Handle handle) {
  const auto external = Napi::External<Handle>::New(env, new Handle(std::move(handle)),
                                                    [](Napi::Env, Handle* own) { delete own; });
  const napi_type_tag tag = handleTag();
  external.TypeTag(&tag);
  return external;
}

inline Handle& handleOf(Napi::Value value) {
  const napi_type_tag tag = handleTag();
  const auto external = value.As<Napi::External<Handle>>();
  require(value.IsExternal() && external.CheckTypeTag(&tag), "Expected a handle of this engine");
  return *external.Data();
}

template <typename T>
const T& unwrap(Napi::Value value) {
  const T* object = std::get_if<T>(&handleOf(value));
  require(object != nullptr, "The handle is released, or of another kind");
  return *object;
}

}  // namespace kestrel
