// What the tests of Windows' code share.
#pragma once

#include <doctest/doctest.h>

#include <functional>

#include "core/base/process/child_process.h"
#include "core/base/windows/win32.h"

namespace lullwork {

// A scratch folder whose name no Windows code page but UTF-8 can spell.
class OddFolder {
 public:
  OddFolder() { make_folder(path()); }
  Path path() const { return scratch_.path() / "Zoë 测试 @ x"; }
  Path operator/(const std::string& name) const { return path() / name; }

 private:
  ScratchFolder scratch_;
};

// A copy of actor.exe under any name, which has said that it is ready.
class Actor {
 public:
  explicit Actor(const std::vector<std::string>& arguments, const std::string& name = "actor.exe",
                 const std::map<std::string, std::string>& environment = {});
  ChildProcess* operator->() { return &process_; }
  std::string line() { return process_.read_line(20).value_or("(nothing)"); }

 private:
  OddFolder folder_;
  ChildProcess process_;
};

// While it lives, this process's HKEY_CURRENT_USER is an empty key of its own.
class ScratchRegistry {
 public:
  ScratchRegistry();
  ~ScratchRegistry();
  ScratchRegistry(const ScratchRegistry&) = delete;
  ScratchRegistry& operator=(const ScratchRegistry&) = delete;

  void set_number(const std::string& path, const std::string& name, DWORD value, DWORD type = REG_DWORD) const;

 private:
  std::wstring name_;
  HKEY key_ = nullptr;
};

// The message of what the action throws, or "(no error)".
std::string error_of(const std::function<void()>& action);
bool contains(const std::string& text, const std::string& part);
// Polls for up to 20 s.
bool eventually(const std::function<bool()>& condition);

// Instance -> value, of the stand-ins for "GPU Engine", "GPU Process Memory" and "GPU Adapter Memory".
using CounterValues = std::map<std::string, double>;
void set_gpu_counters(const CounterValues& loads, const CounterValues& memory, const CounterValues& card_memory = {});

}  // namespace lullwork
