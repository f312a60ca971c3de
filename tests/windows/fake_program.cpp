// This program imitates a child process, a game or another Lullwork. Its first argument chooses which.
#include <iostream>
#include <optional>

#include "core/base/clock.h"
#include "core/base/files/durable_files.h"
#include "core/base/files/memory_file.h"
#include "core/base/process/child_process.h"
#include "core/base/process/environment.h"
#include "core/base/process/this_process.h"
#include "core/base/windows/win32.h"

using namespace lullwork;

namespace {

void print_line(const std::string& line) { std::cout << line << '\n' << std::flush; }

void show_window(DWORD style) {
  HWND window = ::CreateWindowExW(0, L"STATIC", L"Game", style | WS_VISIBLE, 0, 0, ::GetSystemMetrics(SM_CXSCREEN),
                                  ::GetSystemMetrics(SM_CYSCREEN), nullptr, nullptr, nullptr, nullptr);
  ::SetForegroundWindow(window);
  print_line("ready");
  for (MSG message{}; ::GetMessageW(&message, nullptr, 0, 0) > 0;) ::DispatchMessageW(&message);
}

void echo(const std::vector<std::string>& words) {
  print_line("ready");
  for (const std::string& word : words) print_line(word);
  print_line(environment_variable("PART"));
  for (std::string line; std::getline(std::cin, line) && line != "end";) print_line(line);
}

void hold(const std::vector<std::string>& words) {
  std::optional<FolderLock> lock;
  std::optional<MemoryFile> file;
  std::optional<ChildProcess> child;
  if (words[0] == "lock") lock.emplace(words.at(1));
  if (words[0] == "background") lower_priority();
  print_line("ready");
  if (words[0] == "memory") print_line(file.emplace("theirs").path().string());
  if (words[0] == "parent") print_line(std::to_string(child.emplace(Command{words.at(1), {"deaf"}}).id()));
  sleep_for(120);
}

int run_mode(const std::vector<std::string>& words) {
  if (words.at(0) == "echo") {
    echo(words);
    return 7;
  }
  if (words[0] == "tidy") {
    const std::stop_token stop = stop_on_signal();
    print_line("ready");
    print_line(sleep_for(120, stop) ? "never asked" : "tidied");
  } else if (words[0] == "full-screen" || words[0] == "titled") {
    show_window(words[0] == "titled" ? WS_OVERLAPPEDWINDOW | WS_MAXIMIZE : WS_POPUP);
  } else {
    hold(words);
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    prepare_standard_streams();
    return run_mode({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
