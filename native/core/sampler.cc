#include "core/sampler.h"

#include <algorithm>
#include <cmath>

#include "core/require.h"

namespace kestrel {
namespace {

// Far beyond any frame, yet small enough that no product in the sampler overflows a float.
constexpr double kFar = 1e9;

float bounded(double value) {
  require(std::isfinite(value), "A crop's affine map and blur must be finite");
  return static_cast<float>(std::clamp(value, -kFar, kFar));
}

// `scale` is frame pixels per patch pixel. The taps are spread to the variance of an average over
// that many pixels, plus the blur's, so a whole-number shrink within the bound is an exact mean.
Taps planTaps(double scale, double blur) {
  require(blur >= 0, "A crop's blur must not be negative");
  const double variance = std::max(scale * scale - 1, 0.0) / 12 + std::pow(blur * scale, 2);
  const double footprint = std::sqrt(12 * variance + 1);
  const double most = blur > 0 ? kMaxBlurTaps : kMaxShrinkTaps;
  const double count = std::min(std::ceil(footprint - 1e-3), most);
  const double spacing = count > 1 ? std::sqrt(12 * variance / (count * count - 1)) / scale : 0;
  return {static_cast<int>(count), static_cast<float>(0.5 - spacing * (count - 1) / 2),
          static_cast<float>(spacing)};
}

}  // namespace

Sampling planSampling(int side, const std::array<double, 6>& affine,
                      const std::array<double, 2>& blur, Placement into) {
  require(side >= 1 && side <= kMaxPatchSide, "A crop's side must be from 1 to 4096");
  require(into.side >= side && into.side <= kMaxPatchSide && std::min(into.x, into.y) >= 0 &&
              std::max(into.x, into.y) <= into.side - side,
          "A crop must lie within its patch, whose side is at most 4096");
  float m[6];
  std::transform(affine.begin(), affine.end(), m, bounded);
  const Taps across = planTaps(std::hypot(m[0], m[3]), bounded(blur[0]));
  const Taps down = planTaps(std::hypot(m[1], m[4]), bounded(blur[1]));
  return {side, m[0], m[1], m[2], m[3], m[4], m[5], across, down, into};
}

}  // namespace kestrel
