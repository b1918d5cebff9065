#pragma once

// Compiles a function for AVX2 as well. The thread sanitizer is not yet running when the loader
// picks a clone.
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define KESTREL_VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define KESTREL_VECTORISED
#endif
