// libFuzzer calls these functions. They add two kinds of finding: too much memory for an input's size, and too much
// time.
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "core/base/files/files.h"
#include "tests/fuzz/json_mutator.h"
#include "tests/fuzz/target.h"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): libFuzzer and the sanitizers name these.
extern "C" {
size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);
size_t __sanitizer_get_allocated_size(const volatile void* block);
int __sanitizer_install_malloc_and_free_hooks(void (*on_malloc)(const volatile void*, size_t),
                                              void (*on_free)(const volatile void*));
const char* __ubsan_default_options() { return "print_stacktrace=1"; }
int LLVMFuzzerInitialize(int* count, char*** arguments);
int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

using namespace lullwork;
using namespace lullwork::fuzz;

namespace {

// Two bits widen to 32, two bytes of JSON to a node of 16 or more, and a check holds a few copies.
constexpr int64_t bytes_per_input_byte = 256;
// This limits CPU time, so that neither a busy PC nor a suspended one looks like a hang.
constexpr int hang_seconds = 10;

const Target* target = nullptr;
// These count from the start of the current input.
thread_local int64_t held_bytes = 0;
thread_local int64_t most_held_bytes = 0;

void count_malloc(const volatile void* /*block*/, size_t size) {
  held_bytes += static_cast<int64_t>(size);
  most_held_bytes = std::max(most_held_bytes, held_bytes);
}

void count_free(const volatile void* block) {
  held_bytes -= static_cast<int64_t>(__sanitizer_get_allocated_size(block));
}

// libFuzzer answers an abort by printing the stack and saving the input.
void report_hang(int /*signal*/) {
  constexpr std::string_view message = "This does not hold: An input takes seconds at most.\n";
  [[maybe_unused]] const ssize_t written = ::write(STDERR_FILENO, message.data(), message.size());
  std::abort();
}

void allow_seconds(int seconds) {
  const itimerval timer{.it_value = {.tv_sec = seconds}};
  ::setitimer(ITIMER_PROF, &timer, nullptr);
}

// libFuzzer leaves flags with two dashes to us.
std::string_view flag(std::span<char*> arguments, std::string_view start) {
  for (const std::string_view argument : arguments) {
    if (argument.starts_with(start)) return argument.substr(start.size());
  }
  return "";
}

std::string with_changed_bytes(std::string bytes) {
  const size_t size = bytes.size();
  bytes.resize(size + 32);
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()), size, bytes.size()));
  return bytes;
}

}  // namespace

int LLVMFuzzerInitialize(int* count, char*** arguments) {
  const std::span<char*> words(*arguments, *count);
  const auto named = std::ranges::find(all_targets(), flag(words, "--target="), &Target::name);
  if (named == all_targets().end()) {
    std::fputs("Usage: fuzzer --target=NAME [--write-seeds=FOLDER] [libFuzzer's flags] [INPUT... | FOLDER...]\n",
               stderr);
    std::exit(2);
  }
  target = &*named;
  if (const Path folder = flag(words, "--write-seeds="); !folder.empty()) {
    int number = 0;
    for (const std::string& seed : target->seeds()) write_file(folder / std::to_string(++number), seed);
  }
  std::signal(SIGPROF, report_hang);
  require(__sanitizer_install_malloc_and_free_hooks(count_malloc, count_free) != 0, "Memory can be counted.");
  return 0;
}

// An exception that escapes this function ends the program, which prints its message.
int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  held_bytes = most_held_bytes = 0;
  allow_seconds(hang_seconds);
  refusal_of(*target, input);
  allow_seconds(0);
  require(most_held_bytes <= target->fixed_bytes + (bytes_per_input_byte * std::ssize(input)),
          "Memory is in proportion to the input.");
  return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  Random random(seed);
  if (random.below(3) != 0) {
    const auto changed = with_changed_json({reinterpret_cast<const char*>(data), size}, random, with_changed_bytes);
    if (changed && changed->size() <= max_size) return std::ranges::copy(*changed, data).out - data;
  }
  return LLVMFuzzerMutate(data, size, max_size);
}
