// The entries of ONNX Runtime's C function table that Kestrel calls. The table only ever grows at
// its end, so an entry is known by its position. native/test/ort_table_check.cc asserts each
// position, signature and constant against the real header.
#pragma once

#include <cstddef>
#include <cstdint>

struct OrtArenaCfg;
struct OrtCustomOp;
struct OrtCustomOpDomain;
struct OrtEnv;
struct OrtKernelContext;
struct OrtKernelInfo;
struct OrtMemoryInfo;
struct OrtRunOptions;
struct OrtSession;
struct OrtSessionOptions;
struct OrtStatus;
struct OrtTensorTypeAndShapeInfo;
struct OrtValue;

// Position, name, result and parameters. Enumerations are passed as int.
// clang-format off
#define KESTREL_ORT_ENTRIES(X)                                                                     \
  X(0, CreateStatus, OrtStatus*, int, const char*)                                                 \
  X(2, GetErrorMessage, const char*, const OrtStatus*)                                             \
  X(3, CreateEnv, OrtStatus*, int, const char*, OrtEnv**)                                          \
  X(6, DisableTelemetryEvents, OrtStatus*, const OrtEnv*)                                          \
  X(8, CreateSessionFromArray, OrtStatus*, const OrtEnv*, const void*, size_t,                     \
    const OrtSessionOptions*, OrtSession**)                                                        \
  X(9, Run, OrtStatus*, OrtSession*, const OrtRunOptions*, const char* const*,                     \
    const OrtValue* const*, size_t, const char* const*, size_t, OrtValue**)                        \
  X(10, CreateSessionOptions, OrtStatus*, OrtSessionOptions**)                                     \
  X(23, SetSessionGraphOptimizationLevel, OrtStatus*, OrtSessionOptions*, int)                     \
  X(24, SetIntraOpNumThreads, OrtStatus*, OrtSessionOptions*, int)                                 \
  X(26, CreateCustomOpDomain, OrtStatus*, const char*, OrtCustomOpDomain**)                        \
  X(27, CustomOpDomain_Add, OrtStatus*, OrtCustomOpDomain*, const OrtCustomOp*)                    \
  X(28, AddCustomOpDomain, OrtStatus*, OrtSessionOptions*, OrtCustomOpDomain*)                     \
  X(49, CreateTensorWithDataAsOrtValue, OrtStatus*, const OrtMemoryInfo*, void*, size_t,           \
    const int64_t*, size_t, int, OrtValue**)                                                       \
  X(51, GetTensorMutableData, OrtStatus*, OrtValue*, void**)                                       \
  X(64, GetTensorShapeElementCount, OrtStatus*, const OrtTensorTypeAndShapeInfo*, size_t*)         \
  X(65, GetTensorTypeAndShape, OrtStatus*, const OrtValue*, OrtTensorTypeAndShapeInfo**)           \
  X(69, CreateCpuMemoryInfo, OrtStatus*, int, int, OrtMemoryInfo**)                                \
  X(90, KernelContext_GetInput, OrtStatus*, const OrtKernelContext*, size_t, const OrtValue**)     \
  X(91, KernelContext_GetOutput, OrtStatus*, OrtKernelContext*, size_t, const int64_t*, size_t,    \
    OrtValue**)                                                                                    \
  X(92, ReleaseEnv, void, OrtEnv*)                                                                 \
  X(93, ReleaseStatus, void, OrtStatus*)                                                           \
  X(94, ReleaseMemoryInfo, void, OrtMemoryInfo*)                                                   \
  X(95, ReleaseSession, void, OrtSession*)                                                         \
  X(96, ReleaseValue, void, OrtValue*)                                                             \
  X(99, ReleaseTensorTypeAndShapeInfo, void, OrtTensorTypeAndShapeInfo*)                           \
  X(100, ReleaseSessionOptions, void, OrtSessionOptions*)                                          \
  X(101, ReleaseCustomOpDomain, void, OrtCustomOpDomain*)                                          \
  X(130, AddSessionConfigEntry, OrtStatus*, OrtSessionOptions*, const char*, const char*)          \
  X(144, CreateAndRegisterAllocator, OrtStatus*, OrtEnv*, const OrtMemoryInfo*,                    \
    const OrtArenaCfg*)                                                                            \
  X(156, CreateArenaCfg, OrtStatus*, size_t, int, int, int, OrtArenaCfg**)                         \
  X(157, ReleaseArenaCfg, void, OrtArenaCfg*)                                                      \
  X(163, KernelInfoGetAttributeArray_int64, OrtStatus*, const OrtKernelInfo*, const char*,         \
    int64_t*, size_t*)
// clang-format on

namespace kestrel::ort {

inline constexpr uint32_t kApiVersion = 20;
inline constexpr int kLogFatalOnly = 4;
inline constexpr int kOptimiseAll = 99;
inline constexpr int kFloat32 = 1, kUint8 = 2, kInt8 = 3;
inline constexpr int kRequired = 0, kOptional = 1;
inline constexpr int kFailed = 1;
inline constexpr int kArenaAllocator = 1;
inline constexpr int kDefaultMemory = 0;

// What the library's OrtGetApiBase returns.
struct ApiBase {
  const void* (*getApi)(uint32_t version);
};

// An OrtCustomOp. The library does without the entries that are left null.
struct CustomOp {
  uint32_t version = kApiVersion;
  void* CreateKernel = nullptr;
  const char* (*GetName)(const CustomOp*);
  const char* (*GetExecutionProviderType)(const CustomOp*);
  int (*GetInputType)(const CustomOp*, size_t);
  size_t (*GetInputTypeCount)(const CustomOp*);
  int (*GetOutputType)(const CustomOp*, size_t);
  size_t (*GetOutputTypeCount)(const CustomOp*);
  void* KernelCompute = nullptr;
  void (*KernelDestroy)(void*);
  int (*GetInputCharacteristic)(const CustomOp*, size_t);
  int (*GetOutputCharacteristic)(const CustomOp*, size_t);
  int (*GetInputMemoryType)(const CustomOp*, size_t);
  void* variadic[4] = {};
  OrtStatus* (*CreateKernelV2)(const CustomOp*, const void* api, const OrtKernelInfo*, void**);
  OrtStatus* (*KernelComputeV2)(void*, OrtKernelContext*);
  void* later[7] = {};
};

struct Api {
#define KESTREL_DECLARE(position, name, Result, ...) Result (*name)(__VA_ARGS__);
  KESTREL_ORT_ENTRIES(KESTREL_DECLARE)
#undef KESTREL_DECLARE
};

}  // namespace kestrel::ort
