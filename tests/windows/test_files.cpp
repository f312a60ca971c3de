// These tests cover durable files, locks, mapped files and key files on Windows.
#include <fstream>
#include <nlohmann/json.hpp>
#include <thread>

#include "core/base/binary.h"
#include "core/base/clock.h"
#include "core/base/files/durable_files.h"
#include "core/base/files/mapped_file.h"
#include "core/base/files/memory_file.h"
#include "core/base/json.h"
#include "core/crypto/key_file.h"
#include "tests/windows/support.h"

// This header must follow windows.h.
#include <aclapi.h>

using namespace lullwork;
namespace fs = std::filesystem;

namespace {

int64_t entries_in(const Path& folder) { return std::distance(fs::directory_iterator(folder), {}); }

}  // namespace

TEST_CASE("a file is replaced whole, under a name that is UTF-8 to Windows too") {
  const UnicodeFolder folder;
  const std::string bytes("a\r\n\x1A\0b", 6);
  write_file_durably(folder / "é.json", "old");
  write_file_durably(folder / "é.json", bytes);
  CHECK(read_file(folder / "é.json") == bytes);
  CHECK(entries_in(folder.path()) == 1);
  CHECK(fs::directory_iterator(folder.path())->path().filename().wstring() == L"\u00E9.json");
  // SQLite, libcurl and the trainer get their paths as narrow strings like this one.
  CHECK(::GetFileAttributesA((folder / "é.json").string().c_str()) != INVALID_FILE_ATTRIBUTES);
}

TEST_CASE("a reader that lets go only delays a write, and one that stays costs nothing") {
  const UnicodeFolder folder;
  const Path file = folder / "settings.json";
  write_file_durably(file, "old");
  std::ifstream reader(file);
  CHECK(contains(error_of([&] { write_file_durably(file, "new"); }), "Cannot create " + file.string()));
  CHECK(read_file(file) == "old");
  CHECK(entries_in(folder.path()) == 1);
  const std::jthread leaving([&] {
    sleep_for(0.2);
    reader.close();
  });
  write_file_durably(file, "new");
  CHECK(read_file(file) == "new");
}

TEST_CASE("a file that is still being written can be synced") {
  const UnicodeFolder folder;
  std::ofstream open(folder / "tokens");
  open << "so far" << std::flush;
  sync_file(folder / "tokens");
  CHECK(contains(error_of([&] { sync_file(folder / "absent"); }), "Cannot sync"));
}

TEST_CASE("a folder takes the place of an empty one only") {
  const UnicodeFolder folder;
  make_folder(folder / "project");
  StagedFolder staged(folder / "project");
  write_file(staged.path() / "a", "1");
  staged.commit();
  make_folder(folder / "other");
  CHECK(contains(error_of([&] { move_durably(folder / "other", folder / "project"); }), "Cannot create"));
  CHECK(read_file(folder / "project/a") == "1");
}

TEST_CASE("a lock keeps another process out until its own is killed") {
  const UnicodeFolder folder;
  FakeProgram holder({"lock", folder.path().string()});
  CHECK_THROWS_AS(FolderLock(folder.path()), FolderInUse);
  CHECK(read_file(folder / "lock").empty());
  holder->kill();
  REQUIRE(holder->wait(20));
  CHECK(eventually([&] { return error_of([&] { const FolderLock lock(folder.path()); }) == "(no error)"; }));
}

TEST_CASE("a mapped file keeps its bytes when its pages are dropped") {
  const UnicodeFolder folder;
  const std::string bytes(100'000, 'w');
  write_file(folder / "blob", bytes);
  write_file(folder / "empty", "");
  const MappedFile mapped(folder / "blob");
  mapped.drop_pages();
  CHECK(mapped.bytes() == bytes);
  CHECK(MappedFile(folder / "empty").bytes().empty());
  CHECK(contains(error_of([&] { const MappedFile absent(folder / "absent"); }), "Cannot read"));
}

TEST_CASE("a file in memory is shared, and is gone after its holder, even one that is killed") {
  FakeProgram other({"memory"});
  const Path theirs = other.line();
  Path ours;
  {
    const MemoryFile file("weights");
    ours = file.path();
    write_into_file(ours, 0, "W");
    CHECK(MappedFile(ours).bytes() == "Weights");
    CHECK(read_file(theirs) == "theirs");
  }
  CHECK(!fs::exists(ours));
  other->kill();
  CHECK(eventually([&] { return !MemoryFile("").path().empty() && !fs::exists(theirs); }));
}

TEST_CASE("an identity is encrypted for its user, and its backup works anywhere") {
  const UnicodeFolder folder;
  const StoredKey key{PublicKey(std::string(64, 'a')), "0123456789abcdefghijklmnopqrstuv"};
  write_key_file(folder / "identity.key", key, KeyProtection::on_this_pc);
  write_key_file(folder / "backup.key", key, KeyProtection::portable);
  CHECK(!contains(read_file(folder / "identity.key"), to_hex(key.seed)));
  CHECK(contains(read_file(folder / "backup.key"), to_hex(key.seed)));
  for (const char* name : {"identity.key", "backup.key"}) CHECK(read_key_file(folder / name).seed == key.seed);

  Json altered = parse_json_object(read_file(folder / "identity.key"), "key");
  std::string digits = altered["protected"];
  digits.back() = digits.back() == '0' ? '1' : '0';
  altered["protected"] = digits;
  write_file(folder / "altered.key", to_text(altered));
  CHECK(contains(error_of([&] { read_key_file(folder / "altered.key"); }), "back the identity up"));
}

TEST_CASE("a secret file gives no right to everybody") {
  const UnicodeFolder folder;
  const auto everybody_may_read = [&](Readers readers) {
    write_file_durably(folder / "file", "", readers);
    ACL* list = nullptr;
    PSECURITY_DESCRIPTOR rights = nullptr;
    REQUIRE(::GetNamedSecurityInfoW((folder / "file").c_str(), SE_FILE_OBJECT, DACL_SECURITY_INFORMATION, nullptr,
                                    nullptr, &list, nullptr, &rights) == ERROR_SUCCESS);
    const LocalMemory<void> owned(rights);
    bool any = false;
    void* entry = nullptr;
    for (DWORD i = 0; ::GetAce(list, i, &entry) != FALSE; ++i)
      any = any || ::IsWellKnownSid(&static_cast<ACCESS_ALLOWED_ACE*>(entry)->SidStart, WinWorldSid) != FALSE;
    return any;
  };
  CHECK(!everybody_may_read(Readers::only_this_user));
}
