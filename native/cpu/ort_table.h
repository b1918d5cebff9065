// The entries of ONNX Runtime's C function table that Kestrel calls. The table only ever grows at
// its end, so an entry is known by its position. native/test/ort_table_check.cc asserts each
// position, signature and constant against the real header.
#pragma once

#include <cstddef>
#include <cstdint>

struct OrtArenaCfg;
struct OrtEnv;
struct OrtMemoryInfo;
struct OrtRunOptions;
struct OrtSession;
struct OrtSessionOptions;
struct OrtStatus;
struct OrtValue;

// Position, name, result and parameters. Enumerations are passed as int.
// clang-format off
#define KESTREL_ORT_ENTRIES(X)                                                                     \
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
  X(49, CreateTensorWithDataAsOrtValue, OrtStatus*, const OrtMemoryInfo*, void*, size_t,           \
    const int64_t*, size_t, int, OrtValue**)                                                       \
  X(69, CreateCpuMemoryInfo, OrtStatus*, int, int, OrtMemoryInfo**)                                \
  X(92, ReleaseEnv, void, OrtEnv*)                                                                 \
  X(93, ReleaseStatus, void, OrtStatus*)                                                           \
  X(94, ReleaseMemoryInfo, void, OrtMemoryInfo*)                                                   \
  X(95, ReleaseSession, void, OrtSession*)                                                         \
  X(96, ReleaseValue, void, OrtValue*)                                                             \
  X(100, ReleaseSessionOptions, void, OrtSessionOptions*)                                          \
  X(130, AddSessionConfigEntry, OrtStatus*, OrtSessionOptions*, const char*, const char*)          \
  X(144, CreateAndRegisterAllocator, OrtStatus*, OrtEnv*, const OrtMemoryInfo*,                    \
    const OrtArenaCfg*)                                                                            \
  X(156, CreateArenaCfg, OrtStatus*, size_t, int, int, int, OrtArenaCfg**)                         \
  X(157, ReleaseArenaCfg, void, OrtArenaCfg*)
// clang-format on

namespace kestrel::ort {

inline constexpr uint32_t kApiVersion = 20;
inline constexpr int kLogFatalOnly = 4;
inline constexpr int kOptimiseAll = 99;
inline constexpr int kFloat32 = 1;
inline constexpr int kArenaAllocator = 1;
inline constexpr int kDefaultMemory = 0;

// What the library's OrtGetApiBase returns.
struct ApiBase {
  const void* (*getApi)(uint32_t version);
};

struct Api {
#define KESTREL_DECLARE(position, name, Result, ...) Result (*name)(__VA_ARGS__);
  KESTREL_ORT_ENTRIES(KESTREL_DECLARE)
#undef KESTREL_DECLARE
};

}  // namespace kestrel::ort
