#include "cpu/crop.h"

namespace kestrel {

void cropOnCpu(const uint8_t* bytes, const Layout& layout, const Sampling& sampling, float* patch) {
  for (int row = 0; row < sampling.side; ++row) {
    for (int column = 0; column < sampling.side; ++column) {
      samplePixel(bytes, layout, sampling, column, row, patch);
    }
  }
}

}  // namespace kestrel
