#include "tests/windows/support.h"

#include "core/base/clock.h"
#include "core/base/entropy.h"
#include "core/base/process/this_process.h"
#include "core/base/text/text.h"

namespace lullwork {
namespace {

Path copy_of_fake_program(const Path& copy) {
  std::filesystem::copy_file(sibling_program("fake_program"), copy);
  return copy;
}

}  // namespace

FakeProgram::FakeProgram(const std::vector<std::string>& arguments, const std::string& name,
                         const std::map<std::string, std::string>& environment)
    : process_({copy_of_fake_program(folder_ / name), arguments, environment}) {
  REQUIRE(line() == "ready");
}

ScratchRegistry::ScratchRegistry()
    : name_(widened(formatted(R"(Software\lullwork-test-{:x})", fresh_random_number()))) {
  REQUIRE(::RegCreateKeyExW(HKEY_CURRENT_USER, name_.c_str(), 0, nullptr, 0, KEY_ALL_ACCESS, nullptr, &key_, nullptr) ==
          ERROR_SUCCESS);
  REQUIRE(::RegOverridePredefKey(HKEY_CURRENT_USER, key_) == ERROR_SUCCESS);
}

ScratchRegistry::~ScratchRegistry() {
  ::RegOverridePredefKey(HKEY_CURRENT_USER, nullptr);
  ::RegCloseKey(key_);
  ::RegDeleteTreeW(HKEY_CURRENT_USER, name_.c_str());
}

void ScratchRegistry::set_number(const std::string& path, const std::string& name, DWORD value, DWORD type) const {
  REQUIRE(::RegSetKeyValueW(key_, widened(path).c_str(), widened(name).c_str(), type, &value, sizeof value) ==
          ERROR_SUCCESS);
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "(no error)";
}

bool contains(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

bool eventually(const std::function<bool()>& condition) {
  for (const Stopwatch waited; waited.seconds() < 20; sleep_for(0.02)) {
    if (condition()) return true;
  }
  return false;
}

}  // namespace lullwork
