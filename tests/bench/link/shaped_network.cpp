#include "tests/bench/link/shaped_network.h"

#include <sched.h>
#include <unistd.h>

#include <QByteArray>
#include <QtGlobal>
#include <cstring>
#include <fstream>
#include <future>

#include "core/base/error.h"
#include "core/base/process/child_process.h"

namespace lullwork {
namespace {

// The commands run in the network namespace of the calling thread.
bool run_commands(const std::string& commands) {
  return ChildProcess({.program = "/bin/sh", .arguments = {"-ec", commands}}).wait(30) == 0;
}

void require_commands(const std::string& commands) {
  if (!run_commands(commands)) fail("Could not set up the network. It needs ip and tc, from iproute2: {}", commands);
}

// A full queue delays a packet by 50 ms, as a home router's does.
std::string limit_on(const std::string& link, int mbit) {
  return formatted("tc qdisc add dev {} root tbf rate {}mbit burst 32kb latency 50ms", link, mbit);
}

}  // namespace

void enter_own_network() {
  const std::string user = formatted("0 {} 1", ::getuid());
  const std::string group = formatted("0 {} 1", ::getgid());
  const auto write = [](const char* file, const std::string& text) {
    return (std::ofstream(file) << text).flush().good();
  };
  if (::unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0 || !write("/proc/self/setgroups", "deny") ||
      !write("/proc/self/uid_map", user) || !write("/proc/self/gid_map", group))
    fail("This system lets no program make a network of its own: {}.", std::strerror(errno));
  qputenv("PATH", qgetenv("PATH") + ":/usr/sbin:/sbin");
  // No proxy can be reached from in here.
  qputenv("no_proxy", "*");
  require_commands("ip link set lo up");
}

ShapedNetwork::ShapedNetwork() {
  require_commands(formatted(
      "ip link add name switch type bridge; ip address add {}/24 dev switch; ip link set switch up", switch_address));
}

ShapedNetwork::~ShapedNetwork() {
  run_commands(
      formatted("for i in $(seq {}); do ip link delete line$i 2>/dev/null || :; done; ip link delete switch", hosts_));
}

void ShapedNetwork::add_host(int up_mbit, int down_mbit, const std::function<void(const std::string& address)>& start) {
  const std::string line = formatted("line{}", ++hosts_);
  const std::string address = formatted("10.7.0.{}", hosts_ + 1);
  std::promise<void> made;
  std::promise<void> connected;
  std::future<void> host = std::async(std::launch::async, [&] {
    const bool has_line =
        ::unshare(CLONE_NEWNET) == 0 &&
        run_commands(formatted("ip link add name eth0 type veth peer name {} netns {}; ip address add {}/24 dev eth0; "
                               "ip link set lo up; ip link set eth0 up; {}",
                               line, ::getpid(), address, limit_on("eth0", up_mbit)));
    made.set_value();
    connected.get_future().wait();
    if (!has_line) fail("Could not make the host {}.", address);
    start(address);
  });
  made.get_future().wait();
  const bool is_connected =
      run_commands(formatted("ip link set {} master switch up; {}", line, limit_on(line, down_mbit)));
  connected.set_value();
  host.get();
  if (!is_connected) fail("Could not connect the host {}.", address);
}

}  // namespace lullwork
