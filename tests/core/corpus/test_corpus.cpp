// From files as people save them to shards.
#include <algorithm>

#include "core/corpus/documents.h"
#include "core/corpus/sharding.h"
#include "core/corpus/text_encoding.h"
#include "tests/support/checks.h"
#include "tests/support/test_project.h"

using namespace lullwork;

namespace {

std::string decoded(const std::string& bytes) { return decode_text(bytes).value_or("(not text)"); }

std::vector<std::string> documents_in(const std::vector<Path>& paths, const Log& log = log_nowhere) {
  std::vector<std::string> documents;
  read_documents(find_files(paths), log, [&](std::string_view text) { documents.emplace_back(text); });
  std::ranges::sort(documents);
  return documents;
}

}  // namespace

class TestCorpus : public QObject {
  Q_OBJECT

 private slots:
  void however_text_was_saved_it_reads_the_same() {
    using namespace std::string_literals;
    const std::string clean = "Zoë’s\nend\n";
    QCOMPARE(decoded(clean), clean);
    QCOMPARE(decoded("\xEF\xBB\xBFZoë’s\r\nend\r\n"), clean);
    QCOMPARE(decoded("Zoë’s\rend\r"), clean);
    QCOMPARE(decoded("Zo\xEB\x92s\r\nend\r\n"), clean);
    QCOMPARE(decoded("\xFF\xFEZ\0\xEB\0\r\0\n\0\x3C\xD8\xAE\xDF"s), "Zë\n🎮");
    QCOMPARE(decoded("\xFE\xFF\0Z\0\xEB"s), "Zë");
    QCOMPARE(decoded("PK\3\4\0\0"s), "(not text)");
  }

  void damage_is_reported_by_place() {
    VERIFY_FAILS(decoded("Zoë\nfine\nbad \xFF here"), "Line 3 holds the byte 0xFF");
    VERIFY_FAILS(decoded("\xCF\xF0\xE8\xE2\xE5\xF2 \xEC\xE8\xF0"), "save the file as UTF-8");
    VERIFY_FAILS(decoded("\xFF\xFE\x3C\xD8"), "half of a UTF-16 character");
  }

  void a_folder_gives_each_of_its_text_files_once() {
    const ScratchFolder scratch;
    const Path& folder = scratch.path();
    make_folder(folder / "inner");
    make_folder(folder / ".git");
    write_file(folder / "one.txt", "one");
    write_file(folder / "inner" / "two", "two");
    write_file(folder / "empty.txt", "");
    write_file(folder / ".git" / "config", "hidden");
    write_file(folder / "picture.png", std::string(9, '\0'));
    std::filesystem::create_directory_symlink(folder, folder / "inner" / "loop");
    std::filesystem::create_symlink("nowhere", folder / "broken");
    std::string remarks;
    QCOMPARE(documents_in({folder, folder / "one.txt"}, [&](const std::string& line) { remarks += line; }),
             (std::vector<std::string>{"one", "two"}));
    VERIFY_CONTAINS(remarks, "picture.png");
    VERIFY_FAILS(documents_in({folder / "picture.png"}), "is not plain text");
    VERIFY_FAILS(documents_in({folder / "empty.txt"}), "no text in");
  }

  void one_pass_scores_every_token_once_except_those_that_start_a_document() {
    const ScratchFolder scratch;
    const BlobFolder blobs(scratch.path());
    TokenSpool spool(scratch.path());
    std::string expected;
    for (const size_t length : {1000U, 1U, 16U, 333U}) {
      const std::string document = made_up_text(length, length);
      spool.add_document(document);
      expected += document.substr(1);
    }
    const Rows shards =
        write_shards(spool, {.end = spool.size(), .rows_per_shard = 10}, {.vocabulary = 256, .context = 16}, blobs);
    QCOMPARE(shards.size(), 9U);
    std::string scored;
    for (const RowRange& range : shards) {
      const Shard shard = decode_shard(read_file(blobs.path_of(range.shard)));
      for (int64_t row = 0; row < range.count; ++row) {
        for (const Token& token : shard.row(row).subspan(1)) {
          if (token.scored) scored += static_cast<char>(token.id);
        }
      }
    }
    QVERIFY(scored != expected);
    QVERIFY(std::ranges::is_permutation(scored, expected));
  }
};

QTEST_GUILESS_MAIN(TestCorpus)
#include "test_corpus.moc"
