// These fixtures give a test a desktop of its own: a display, buses with their services, games, and a GPU driver that
// follows a script. Each call returns once its effect can be seen, and throws if that never happens. A fixture's
// programs end with the thread that made the fixture.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "core/base/process/child_process.h"

namespace lullwork {

using Environment = std::map<std::string, std::string>;

// Returns variables that lead to no display and no bus, except for those that `parts` add.
Environment desktop_environment(const std::vector<Environment>& parts = {});

// A ScopedEnvironment sets variables in this process, and restores them when it is destroyed.
class ScopedEnvironment {
 public:
  explicit ScopedEnvironment(const Environment& variables);
  ~ScopedEnvironment();
  ScopedEnvironment(const ScopedEnvironment&) = delete;
  ScopedEnvironment& operator=(const ScopedEnvironment&) = delete;

 private:
  std::map<std::string, std::optional<std::string>> before_;
};

// Returns the first of these programs that is not on PATH, or "" if all are.
std::string missing_program(const std::vector<std::string>& programs);

// A FixtureProcess is a program that is part of a fixture. It is asked to stop when this object is destroyed, and it
// does not outlive a test that crashes.
class FixtureProcess {
 public:
  // A bare name is looked for on PATH.
  explicit FixtureProcess(const Command& command);
  ~FixtureProcess();
  FixtureProcess(const FixtureProcess&) = delete;
  FixtureProcess& operator=(const FixtureProcess&) = delete;

  std::string next_line();
  // Sends a line, and returns the answer.
  std::string request(const std::string& line);
  // Waits for the program to end, and returns all that it printed. It is an error if the program fails.
  std::string finish();
  // A frozen program keeps its sockets open and answers nothing.
  void freeze(bool frozen) const;
  int64_t id() const { return process_.id(); }

 private:
  std::string name_;
  ChildProcess process_;
};

// A NamedProgram is a process that does nothing, under the given name and with the given arguments.
class NamedProgram {
 public:
  explicit NamedProgram(const std::string& name, const std::vector<std::string>& arguments = {});
  // Execs another program, as a launcher becomes its game. Wine puts a Windows path in place of the first argument.
  void become(const std::string& name, const std::string& first_argument = "");
  // Kills the process, which stays a zombie until this object is destroyed.
  void end();
  int64_t id() const { return process_.id(); }

 private:
  ScratchFolder folder_;
  FixtureProcess process_;
};

// A VirtualDisplay is an Xvfb server with the window manager openbox.
class VirtualDisplay {
 public:
  explicit VirtualDisplay(std::string size = "1280x800");
  // The variables include QT_QPA_PLATFORM=xcb.
  Environment environment() const;

  // Runs xdotool on this display, and returns what it prints.
  std::string xdotool(const std::vector<std::string>& arguments) const;
  void press_key(const std::string& key = "shift") const { xdotool({"key", key}); }
  void freeze(bool frozen) const { server_->freeze(frozen); }
  // The new server has the same display name.
  void restart();

 private:
  bool start();

  std::string size_;
  std::string name_;
  std::unique_ptr<FixtureProcess> server_;
  std::unique_ptr<FixtureProcess> window_manager_;
};

// A GameWindow is a window that belongs to a separate process with the given name.
class GameWindow {
 public:
  explicit GameWindow(const VirtualDisplay& display, const std::string& program = "game", bool full_screen = true);
  void set_full_screen(bool full_screen) { process_.request(full_screen ? "full" : "normal"); }
  void minimise() { process_.request("minimise"); }

 private:
  ScratchFolder folder_;
  FixtureProcess process_;
};

// A MockCompositor is a small Wayland server that offers ext-idle-notify. It has a seat and no screen.
class MockCompositor {
 public:
  explicit MockCompositor(bool reports_idleness = true) { restart(reports_idleness); }
  Environment environment() const { return {{"WAYLAND_DISPLAY", (folder_.path() / "wayland").string()}}; }

  void press_key() { process_->request("input"); }
  void freeze(bool frozen) const { process_->freeze(frozen); }
  void restart(bool reports_idleness = true);

 private:
  ScratchFolder folder_;
  std::unique_ptr<FixtureProcess> process_;
};

enum class BusService : uint8_t { game_mode, mutter, gnome_session, power_management, upower, network_manager, logind };

// A PrivateBus is a session bus and a system bus, each a real dbus-daemon. A service is absent until it is started or
// set.
class PrivateBus {
 public:
  PrivateBus();
  Environment environment() const;

  // Sets the process that has asked for GameMode. Zero means that none has.
  void set_game(int64_t process_id) { set(BusService::game_mode, process_id); }
  // Sets the idle time that Mutter reports, which does not advance by itself.
  void set_idle_seconds(double seconds) { set(BusService::mutter, static_cast<int64_t>(seconds * 1000)); }
  void set_on_battery(bool on_battery) { set(BusService::upower, on_battery ? 1 : 0); }
  void set_metered(bool metered) { set(BusService::network_manager, metered ? 1 : 4); }
  void set(BusService service, int64_t value);

  // Returns the arguments of each Inhibit call whose lock still holds, as in "idle,Lullwork,Training a model,block". It
  // returns "" if none does.
  std::string inhibitors(BusService service = BusService::logind) { return start(service).request("inhibitors"); }

  FixtureProcess& start(BusService service);
  void stop(BusService service) { services_.erase(service); }
  // Restarts both buses at the same addresses, with no services.
  void restart();
  // The session bus starts programs from the D-Bus service files in this folder.
  Path service_files() const { return folder_.path() / "services"; }

 private:
  ScratchFolder folder_;
  std::vector<std::unique_ptr<FixtureProcess>> daemons_;
  std::map<BusService, std::unique_ptr<FixtureProcess>> services_;
};

struct ScriptedProcess {
  int64_t id = 0;
  bool uses_graphics = false;
  int load_percent = 0;
  std::optional<int64_t> memory_bytes = int64_t{1} << 30;
};

// The card withholds a reading that is absent.
struct ScriptedCard {
  std::string name = "GeForce RTX 4070";
  std::string uuid = "GPU-aaaa";
  int capability = 89;
  std::optional<int64_t> memory_bytes = int64_t{12} << 30;
  int64_t used_memory_bytes = 0;
  std::optional<int> load_percent = 0;
  std::optional<int> celsius = 40;
  std::optional<double> watts = 15;
  bool has_per_process_load = true;
  // This is true for a card that has fallen off the PCI bus.
  bool lost = false;
  std::vector<ScriptedProcess> processes;
};

struct ScriptedDriver {
  std::vector<ScriptedCard> cards = {{}};
  std::string version = "580.65";
  bool loaded = true;
  // While this is true, every call blocks.
  bool hangs = false;
};

// An NvmlScript tells the fake NVML what to report. The script may change while programs run.
class NvmlScript {
 public:
  explicit NvmlScript(const ScriptedDriver& driver = {});
  void update(const ScriptedDriver& driver) const;
  Environment environment() const;
  // Loads the fake NVML into this process, which also needs the variables. LD_LIBRARY_PATH alone is not enough, because
  // it is read only when a process starts.
  static void load_here();

  // These return how often NVML has been started, and how many of those sessions have not been shut down.
  int starts() const;
  int open_sessions() const;

 private:
  ScratchFolder folder_;
};

}  // namespace lullwork

// These macros skip a Qt test whose programs are missing. In CI they fail the test instead.
#define REQUIRE_PROGRAMS(...)                                                                     \
  do {                                                                                            \
    if (const std::string absent = lullwork::missing_program({__VA_ARGS__}); !absent.empty()) {   \
      const std::string advice = absent + " is not installed. .ci/run names its Debian package."; \
      if (qgetenv("CI") == "true") QFAIL(advice.c_str());                                         \
      QSKIP(advice.c_str());                                                                      \
    }                                                                                             \
  } while (false)

#define REQUIRE_VIRTUAL_DISPLAY() REQUIRE_PROGRAMS("Xvfb", "openbox", "xdotool")
