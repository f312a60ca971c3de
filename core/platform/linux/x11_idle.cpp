#include "core/platform/linux/x11_idle.h"

#include <xcb/randr.h>
#include <xcb/screensaver.h>

namespace lullwork {
namespace {

constexpr std::string_view xwayland = "XWAYLAND";

bool is_xwayland(const X11Connection& x11) {
  const auto extension =
      x11.wait(xcb_query_extension_reply, xcb_query_extension(x11.get(), xwayland.size(), xwayland.data()));
  if (extension && extension->present != 0) return true;
  // Before version 23, Xwayland has no extension of its own, but it names its outputs after itself.
  if (!x11.has(xcb_randr_id)) return false;
  const auto resources = x11.wait(xcb_randr_get_screen_resources_current_reply,
                                  xcb_randr_get_screen_resources_current(x11.get(), x11.root()));
  if (!resources || resources->num_outputs == 0) return false;
  const xcb_randr_output_t first = *xcb_randr_get_screen_resources_current_outputs(resources.get());
  const auto output = x11.wait(xcb_randr_get_output_info_reply,
                               xcb_randr_get_output_info(x11.get(), first, resources->config_timestamp));
  if (!output) return false;
  const auto* const name = reinterpret_cast<const char*>(xcb_randr_get_output_info_name(output.get()));
  return std::string_view(name, output->name_len).starts_with(xwayland);
}

}  // namespace

std::optional<double> X11IdleProbe::read() {
  const X11Connection::State state = x11_.connect();
  if (state == X11Connection::State::absent) return std::nullopt;
  if (state == X11Connection::State::new_server) trusted_ = x11_.has(xcb_screensaver_id) && !is_xwayland(x11_);
  if (!trusted_) return std::nullopt;
  const auto info = x11_.wait(xcb_screensaver_query_info_reply, xcb_screensaver_query_info(x11_.get(), x11_.root()));
  return info ? std::optional(info->ms_since_user_input / 1000.0) : std::nullopt;
}

}  // namespace lullwork
