#pragma once

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace kestrel {

// Without VNNI, x64 adds pairs of byte products in 16 bits, which 8-bit weights can saturate.
inline int int8WeightBits() {
#ifdef __x86_64__
  constexpr unsigned kAvx512Vnni = 1u << 11;  // Leaf 7.0, ECX.
  constexpr unsigned kAvxVnni = 1u << 4;      // Leaf 7.1, EAX.
  unsigned a = 0, b = 0, c = 0, d = 0;
  if (!__builtin_cpu_supports("avx2") || !__get_cpuid_count(7, 0, &a, &b, &c, &d)) return 7;
  // Where there is AVX-512, ONNX Runtime uses its kernels, and so only its form of VNNI.
  if (__builtin_cpu_supports("avx512bw")) return c & kAvx512Vnni ? 8 : 7;
  return a >= 1 && __get_cpuid_count(7, 1, &a, &b, &c, &d) && a & kAvxVnni ? 8 : 7;
#else
  return 8;
#endif
}

inline bool hasAvx2() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
  return false;
#endif
}

inline bool hasAvx512Vnni() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx512bw") && int8WeightBits() == 8;
#else
  return false;
#endif
}

// Whether the engine's convolution is to be used in place of ONNX Runtime's.
inline bool prefersOwnConvolution() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512bw")) return hasAvx512Vnni();
#endif
  return hasAvx2() && int8WeightBits() == 7;
}

}  // namespace kestrel
