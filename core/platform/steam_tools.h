// Steam sells tools as well as games, and reports a running tool just as it does a game.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace lullwork {

// Returns true for the id of a tool that people leave running all day. If such a tool does load the GPU, it is still
// noticed by that load.
inline bool is_steam_tool(int64_t app_id) {
  constexpr std::array<int64_t, 8> tools = {
      227'260,    // DisplayFusion
      388'080,    // Borderless Gaming
      400'040,    // ShareX
      431'960,    // Wallpaper Engine
      629'520,    // Soundpad
      993'090,    // Lossless Scaling
      1'366'800,  // Crosshair X
      1'812'620,  // DSX
  };
  return std::ranges::count(tools, app_id) > 0;
}

}  // namespace lullwork
