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

#define KESTREL_SAME_PLACE(name) \
  static_assert(offsetof(OrtCustomOp, name) == offsetof(CustomOp, name), #name " has moved");
KESTREL_SAME_PLACE(version)
KESTREL_SAME_PLACE(GetName)
KESTREL_SAME_PLACE(GetExecutionProviderType)
KESTREL_SAME_PLACE(GetInputType)
KESTREL_SAME_PLACE(GetInputTypeCount)
KESTREL_SAME_PLACE(GetOutputType)
KESTREL_SAME_PLACE(GetOutputTypeCount)
KESTREL_SAME_PLACE(KernelDestroy)
KESTREL_SAME_PLACE(GetInputCharacteristic)
KESTREL_SAME_PLACE(GetOutputCharacteristic)
KESTREL_SAME_PLACE(GetInputMemoryType)
KESTREL_SAME_PLACE(CreateKernelV2)
KESTREL_SAME_PLACE(KernelComputeV2)
static_assert(sizeof(OrtCustomOp) == sizeof(CustomOp));

static_assert(offsetof(OrtApiBase, GetApi) == offsetof(ApiBase, getApi));
static_assert(kApiVersion == ORT_API_VERSION);
static_assert(kLogFatalOnly == ORT_LOGGING_LEVEL_FATAL);
static_assert(kOptimiseAll == ORT_ENABLE_ALL);
static_assert(kFloat32 == ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT);
static_assert(kUint8 == ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8);
static_assert(kInt8 == ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8);
static_assert(kRequired == INPUT_OUTPUT_REQUIRED && kOptional == INPUT_OUTPUT_OPTIONAL);
static_assert(kFailed == ORT_FAIL);
static_assert(kArenaAllocator == OrtArenaAllocator);
static_assert(kDefaultMemory == OrtMemTypeDefault);

}  // namespace
}  // namespace kestrel::ort
