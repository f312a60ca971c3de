// The tests of the code for Windows share these fixtures.
#pragma once

#include <doctest/doctest.h>

#include <functional>

#include "core/base/process/child_process.h"
#include "core/base/windows/win32.h"

namespace lullwork {

// A UnicodeFolder is a scratch folder whose name no Windows code page but UTF-8 can spell.
class UnicodeFolder {
 public:
  UnicodeFolder() { make_folder(path()); }
  Path path() const { return scratch_.path() / "Zoë 测试 @ x"; }
  Path operator/(const std::string& name) const { return path() / name; }

 private:
  ScratchFolder scratch_;
};

// A FakeProgram runs a copy of fake_program.exe under any name. The constructor waits until the program is ready.
class FakeProgram {
 public:
  explicit FakeProgram(const std::vector<std::string>& arguments, const std::string& name = "fake_program.exe",
                       const std::map<std::string, std::string>& environment = {});
  ChildProcess* operator->() { return &process_; }
  std::string line() { return process_.read_line(20).value_or("(nothing)"); }

 private:
  UnicodeFolder folder_;
  ChildProcess process_;
};

// While a ScratchRegistry exists, this process's HKEY_CURRENT_USER is an empty key of its own.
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

// Returns the message of what the action throws, or "(no error)".
std::string error_of(const std::function<void()>& action);
bool contains(const std::string& text, const std::string& part);
// Polls the condition for up to 20 s.
bool eventually(const std::function<bool()>& condition);

// Sets what the fake counters "GPU Engine", "GPU Process Memory" and "GPU Adapter Memory" report, by instance name.
using CounterValues = std::map<std::string, double>;
void set_gpu_counters(const CounterValues& loads, const CounterValues& memory, const CounterValues& card_memory = {});

}  // namespace lullwork
