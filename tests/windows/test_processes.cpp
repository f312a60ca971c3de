// These tests cover child processes, this process and sockets on Windows.
#include <algorithm>

#include "core/base/clock.h"
#include "core/base/lan_address.h"
#include "core/base/process/this_process.h"
#include "core/net/sockets.h"
#include "tests/windows/support.h"

using namespace lullwork;

namespace {

Handle open_process(int64_t id) {
  return Handle(::OpenProcess(SYNCHRONIZE | PROCESS_QUERY_INFORMATION, FALSE, static_cast<DWORD>(id)));
}

}  // namespace

TEST_CASE("a child gets its arguments, its variables and its lines unchanged") {
  const std::vector<std::string> words = {"echo",           "two words", "",         R"(a "quote")",
                                          R"(C:\ends in\)", R"(\\"\)",   "Zoë 测试", "%PATH% & *"};
  ::SetEnvironmentVariableW(L"part", L"the parent's");
  FakeProgram child(words, "Zoë.exe", {{"PART", "é=1"}});
  for (const std::string& word : words) CHECK(child.line() == word);
  CHECK(child.line() == "é=1");
  CHECK(!child->read_line(0.05));
  CHECK(!child->wait(0));
  CHECK(!child->output_ended());
  for (const std::string& line : {std::string("a\r\x1A"
                                              "b\r"),
                                  std::string(50'000, 'x')}) {
    REQUIRE(child->write_line(line));
    CHECK(child.line() == line);
  }
  child->write_line("end");
  CHECK(child->wait(20) == 7);
  CHECK(!was_killed(7));
  CHECK(!child->read_line(20));
  CHECK(child->output_ended());
  CHECK(!child->write_line("too late"));
}

TEST_CASE("a child that reads nothing ends with a parent that is killed") {
  FakeProgram parent({"parent", sibling_program("fake_program").string()});
  const Handle child = open_process(std::stoll(parent.line()));
  REQUIRE(::WaitForSingleObject(child.get(), 200) == WAIT_TIMEOUT);
  parent->kill();
  CHECK(was_killed(parent->wait(20).value_or(0)));
  CHECK(::WaitForSingleObject(child.get(), 20'000) == WAIT_OBJECT_0);
}

TEST_CASE("a child is gone when its owner is") {
  Handle process;
  {
    FakeProgram child({"deaf"});
    process = open_process(child->id());
  }
  CHECK(::WaitForSingleObject(process.get(), 0) == WAIT_OBJECT_0);
}

TEST_CASE("a child that is asked to stop may tidy up, or else is ended") {
  FakeProgram tidy({"tidy"});
  tidy->ask_to_stop();
  CHECK(tidy.line() == "tidied");
  CHECK(tidy->wait(20) == 0);
  FakeProgram deaf({"deaf"});
  deaf->ask_to_stop();
  CHECK(was_killed(deaf->wait(20).value_or(0)));
}

TEST_CASE("a program that is missing is named") {
  const UnicodeFolder folder;
  CHECK(contains(error_of([&] { const ChildProcess child({folder / "gone.exe"}); }),
                 "Cannot start " + (folder / "gone.exe").string()));
}

TEST_CASE("a trainer lets all else go first") {
  FakeProgram trainer({"background"});
  CHECK(::GetPriorityClass(open_process(trainer->id()).get()) == IDLE_PRIORITY_CLASS);
}

TEST_CASE("the process knows its place") {
  CHECK(::GetACP() == CP_UTF8);
  CHECK(std::filesystem::exists(sibling_program("test_windows")));
  CHECK(user_data_folder().parent_path().filename() == "Local");
  CHECK(usable_cores() >= 1);
  CHECK(machine_id().size() == 36);
  CHECK(!host_name().empty());
  // This is noon in Greenwich on a Wednesday, which is Wednesday or Thursday in every time zone.
  const LocalTime time = local_time(1'700'049'600);
  CHECK(time.day == (time.weekday == 2 ? "2023-11-15" : "2023-11-16"));
}

TEST_CASE("a socket is not inherited, and its peer has a numeric name") {
  WSADATA started{};
  REQUIRE(::WSAStartup(MAKEWORD(2, 2), &started) == 0);
  curl_sockaddr address{AF_INET, SOCK_STREAM, IPPROTO_TCP, sizeof(sockaddr_in), {AF_INET, {0, 80, 127, 0, 0, 1}}};
  CHECK(numeric_host(address) == "127.0.0.1");
  const curl_socket_t socket = new_socket(address);
  DWORD flags = HANDLE_FLAG_INHERIT;
  ::GetHandleInformation(Handle::adopt(static_cast<intptr_t>(socket)).get(), &flags);
  CHECK(flags == 0);
  address.addr.sa_family = AF_UNSPEC;
  CHECK(numeric_host(address).empty());
}

TEST_CASE("network cards have addresses, and loopback is none of them") {
  for (const NetworkInterface& card : network_interfaces()) {
    CHECK(std::ranges::count(card.address, '.') == 3);
    CHECK(!card.address.starts_with("127."));
  }
}
