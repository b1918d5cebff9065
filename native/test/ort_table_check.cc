// Compiles only if cpu/ort_table.h agrees with ONNX Runtime's own header.
#include <onnxruntime_c_api.h>

#include <cstddef>
#include <type_traits>

#include "cpu/ort_table.h"

namespace kestrel::ort {
namespace {

template <typename T>
using AsDeclared = std::conditional_t<std::is_enum_v<T> && sizeof(T) == sizeof(int), int, T>;

template <typename Result, typename... Parameters>
auto declarationOf(Result (*)(Parameters...)) -> Result (*)(AsDeclared<Parameters>...);

#define KESTREL_CHECK(position, name, ...)                                                   \
  static_assert(offsetof(OrtApi, name) == position * sizeof(void*), #name " has moved");     \
  static_assert(std::is_same_v<decltype(declarationOf(OrtApi{}.name)), decltype(Api::name)>, \
                #name " has another signature");
KESTREL_ORT_ENTRIES(KESTREL_CHECK)

static_assert(offsetof(OrtApiBase, GetApi) == offsetof(ApiBase, getApi));
static_assert(kApiVersion == ORT_API_VERSION);
static_assert(kLogFatalOnly == ORT_LOGGING_LEVEL_FATAL);
static_assert(kOptimiseAll == ORT_ENABLE_ALL);
static_assert(kFloat32 == ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT);
static_assert(kArenaAllocator == OrtArenaAllocator);
static_assert(kDefaultMemory == OrtMemTypeDefault);

}  // namespace
}  // namespace kestrel::ort
