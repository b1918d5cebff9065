#pragma once

#include <cstddef>

namespace kestrel {

// The items from `first` up to `end`: one of some nearly equal `parts` of `count`.
struct Slice {
  Slice(size_t count, size_t part, size_t parts)
      : first(static_cast<int>(count * part / parts)),
        end(static_cast<int>(count * (part + 1) / parts)) {}

  int first, end;
};

}  // namespace kestrel
