#pragma once

#include <dlfcn.h>

#include <string>

#include "core/failure.h"

namespace kestrel {

// A function of a shared library, which then stays loaded for the life of the process.
template <typename Function>
Function* loadFunction(const std::string& library, const char* name) {
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* function = handle ? dlsym(handle, name) : nullptr;
  if (!function) throw Failure(kLibraryMissing, dlerror());
  return reinterpret_cast<Function*>(function);
}

}  // namespace kestrel
