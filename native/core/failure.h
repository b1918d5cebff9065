#pragma once

#include <stdexcept>
#include <string>

namespace kestrel {

// Causes that a caller acts on. lib/runtime/native.ts lists the same codes.
inline constexpr const char* kNoGpu = "NO_GPU";
inline constexpr const char* kOutOfMemory = "OUT_OF_MEMORY";
inline constexpr const char* kLibraryMissing = "LIBRARY_MISSING";
inline constexpr const char* kDlaLibraryMissing = "DLA_LIBRARY_MISSING";

// A failure whose cause is known. JavaScript gets the cause as the error's `code`.
class Failure : public std::runtime_error {
 public:
  Failure(const char* code, const std::string& message)
      : std::runtime_error(message), code_(code) {}

  const char* code() const { return code_; }

 private:
  const char* code_;
};

}  // namespace kestrel
