#pragma once

#include <algorithm>
#include <tuple>
#include <vector>

#include "core/image.h"

namespace kestrel {

// Channels that are interleaved within one little-endian word, and so are fetched together.
struct Group {
  Channel grid;              // Its offset is the lowest of the members'.
  std::vector<int> members;  // In the order of their offsets.
};

inline std::vector<Group> groupChannels(const FrameLayout& layout) {
  const auto shape = [](const Channel& c) {
    return std::tie(c.stride, c.step, c.width, c.height, c.densityX, c.densityY);
  };
  int order[] = {0, 1, 2};
  std::sort(order, order + 3,
            [&](int i, int j) { return layout.channels[i].offset < layout.channels[j].offset; });
  std::vector<Group> groups;
  for (const int k : order) {
    const Channel& channel = layout.channels[k];
    const auto group = std::find_if(groups.begin(), groups.end(), [&](const Group& g) {
      return shape(g.grid) == shape(channel) && channel.offset - g.grid.offset < channel.step;
    });
    if (group == groups.end()) {
      groups.push_back({channel, {k}});
    } else {
      group->members.push_back(k);
    }
  }
  return groups;
}

}  // namespace kestrel
