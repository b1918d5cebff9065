#pragma once

#include "cpu/operator.h"

namespace kestrel {

// A square window that slides over a map with its channels last.
struct Window {
  // Reads the members from `height` to `padding`, in order.
  explicit Window(Geometry& geometry)
      : height(geometry.side()),
        width(geometry.side()),
        channels(geometry.channels()),
        size(geometry.window()),
        stride(geometry.window()),
        dilation(geometry.window()),
        padding(geometry.next(0, span() - 1)),
        rows((height + 2 * padding - span()) / stride + 1),
        columns((width + 2 * padding - span()) / stride + 1) {
    require(std::min(height, width) + 2 * padding >= span(), "A window does not fit its map");
  }

  int span() const { return dilation * (size - 1) + 1; }
  size_t inputLength() const { return size_t{1} * height * width * channels; }
  size_t rowLength() const { return size_t{1} * width * channels; }
  size_t paddedRowLength() const { return size_t{1} * (width + 2 * padding) * channels; }

  int height, width, channels, size, stride, dilation, padding;
  // Of the output.
  int rows, columns;
};

}  // namespace kestrel
