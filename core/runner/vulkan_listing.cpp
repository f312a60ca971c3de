#include "core/runner/vulkan_listing.h"

#include <future>
#include <thread>

#include "core/base/clock.h"
#include "core/base/error.h"
#include "core/base/process/child_process.h"

namespace lullwork {
namespace {

std::vector<VulkanCard> read_list(const Path& program, double limit_seconds) {
  try {
    // Drivers print warnings as they load, which do not belong in the output of our own commands.
    ChildProcess lister({.program = program, .arguments = {"--list-devices"}, .read_stderr_too = true});
    for (const Stopwatch waited; waited.seconds() < limit_seconds && !lister.output_ended();) {
      const std::optional<std::string> line = lister.read_line(0.1);
      if (line && line->starts_with('{')) return decode_vulkan_cards(*line);
    }
    return {};
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

// A process that is stuck inside a kernel driver cannot be killed, so the thread that waits for it may be left behind.
std::vector<VulkanCard> list_vulkan_cards(const Path& program, double limit_seconds) {
  std::packaged_task listing([=] { return read_list(program, limit_seconds); });
  std::future<std::vector<VulkanCard>> cards = listing.get_future();
  std::thread thread(std::move(listing));
  if (cards.wait_for(std::chrono::duration<double>(limit_seconds + 2)) != std::future_status::ready) {
    thread.detach();
    return {};
  }
  thread.join();
  return cards.get();
}

}  // namespace lullwork
