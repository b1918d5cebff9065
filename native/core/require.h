#pragma once

#include <stdexcept>

namespace kestrel {

// Misuse is std::invalid_argument; every other exception is a failure of the engine.
inline void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

}  // namespace kestrel
