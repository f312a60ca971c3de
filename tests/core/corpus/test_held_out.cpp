// The held-out part is a fair sample of every source, and holds nothing that the model has been trained on.
#include <algorithm>
#include <set>

#include "core/base/random.h"
#include "core/owner/create/create_project.h"
#include "core/owner/models/export_project.h"
#include "tests/core/corpus/made_up_corpus.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

// No 16 of these letters recur by chance. They are of so many kinds, from `first` on.
std::string letters(size_t count, uint64_t seed, char first = 'a', uint64_t kinds = 26) {
  Random random(seed);
  std::string text(count, first);
  for (char& letter : text) letter = static_cast<char>(first + random.below(kinds));
  return text;
}

std::string short_texts(int first, int end, char first_letter = 'a', uint64_t kinds = 26) {
  std::string lines;
  for (int number = first; number < end; ++number)
    lines += text_line(letters(20 + (number % 90), 10'000 + number, first_letter, kinds));
  return lines;
}

std::string chats(int first, int end) {
  std::string lines;
  for (int number = first; number < end; ++number)
    lines += chat_line(letters(20, 20'000 + number), letters(20, 30'000 + number));
  return lines;
}

// Every run of 16 small letters within one document.
std::set<std::string> passages_in(const std::vector<TokenRow>& rows) {
  std::set<std::string> passages;
  for (const TokenRow& row : rows) {
    std::string run;
    for (const Token& token : row) {
      if (token.starts_document || token.id < 'a') run.clear();
      if (token.id >= 'a') run += static_cast<char>(token.id);
      if (run.size() >= 16) passages.insert(run.substr(run.size() - 16));
    }
  }
  return passages;
}

size_t count_shared(const std::set<std::string>& some, const std::set<std::string>& others) {
  return std::ranges::count_if(some, [&](const std::string& passage) { return others.contains(passage); });
}

struct Made {
  std::set<std::string> training;
  std::set<std::string> held_out;
};

Made make_project(const Workbench& bench, const std::string& name, NewProject request,
                  const std::string& context = "64") {
  request.folder = bench.path(name);
  request.settings = {{"tokens", "20000"}, {"model.context", context}};
  if (preset_named(request.model))
    request.settings.insert(request.settings.end(),
                            {{"model.layers", "1"}, {"model.width", "16"}, {"model.heads", "2"}});
  create_project(draft_project(request));
  const ProjectFolder project(request.folder);
  const auto passages = [&](const Rows& shards) {
    for (const RowRange& shard : shards) bench.blobs().add(read_file(project.sound_blob(shard.shard)));
    return passages_in(bench.rows_of(shards));
  };
  return {passages(project.data().training), passages(project.data().held_out)};
}

}  // namespace

class TestHeldOut : public QObject {
  Q_OBJECT

 private slots:
  void every_source_gives_its_share_to_any_first_part_of_the_rows() {
    const Workbench bench;
    bench.file("data/1.txt", letters(200'000, 1, 'a', 4));
    bench.file("data/2.txt", letters(100'000, 2, 'e', 4));
    bench.file("data/3.txt", letters(50'000, 3, 'i', 4));
    bench.file("data/4.jsonl", short_texts(0, 775, 'm', 4));
    const TokenisedCorpus corpus = bench.tokenise({.data = {bench.path("data")}, .context = 64});
    const std::vector<TokenRow> rows =
        bench.rows_of(corpus.write_held_out({.vocabulary = 256, .context = 64}, bench.blobs()));
    std::array<double, 4> counts{};
    const std::array shares = {0.5, 0.25, 0.125, 0.125};
    double taken = 0;
    for (const TokenRow& row : rows) {
      ++counts.at((row[0].id - 'a') / 4);
      ++taken;
      for (size_t source = 0; source < counts.size(); ++source) {
        QVERIFY2(std::abs(counts[source] - (taken * shares[source])) <= 2 + (0.03 * taken),
                 formatted("{} {}", taken, source).c_str());
      }
    }
    QVERIFY(std::abs(corpus.held_out_tokens() - 40'000) < 2000);
  }

  void a_small_source_beside_a_large_one_is_not_passed_over() {
    const Workbench bench;
    bench.file("data/book.txt", letters(50'000, 1, 'a', 1));
    for (int source = 1; source < 26; ++source) {
      bench.file(formatted("data/{}.jsonl", source),
                 short_texts(20 * source, (20 * source) + 20, static_cast<char>('a' + source), 1));
    }
    const TokenisedCorpus corpus = bench.tokenise({.data = {bench.path("data")}, .context = 64});
    std::set<uint32_t> ids;
    for (const TokenRow& row :
         bench.rows_of(corpus.write_held_out({.vocabulary = 256, .context = 64}, bench.blobs()))) {
      for (const Token& token : row) ids.insert(token.scored ? token.id : 'a');
    }
    QCOMPARE(ids.size(), 26U);
  }

  // This is all that protects a project which starts from somebody else's export.
  void more_or_fewer_files_do_not_change_what_a_record_gives() {
    const Workbench bench;
    const Path book = bench.file("book.txt", letters(20'000, 1));
    const Made parent =
        make_project(bench, "parent", {.data = {book, bench.file("a.jsonl", short_texts(0, 300) + chats(0, 200))}});
    const Path fewer = bench.file("b.jsonl", short_texts(100, 300) + chats(50, 200));
    const Path more = bench.file("c.jsonl", short_texts(0, 900) + chats(0, 600));
    const Made smaller = make_project(bench, "smaller", {.data = {fewer}}, "128");
    const Made larger = make_project(bench, "larger", {.data = {more, book, bench.file("z.txt", letters(90'000, 2))}});
    QVERIFY(!smaller.held_out.empty() && count_shared(larger.held_out, parent.held_out) > 2000);
    QCOMPARE(count_shared(smaller.held_out, parent.training), 0U);
    QCOMPARE(count_shared(larger.held_out, parent.training), 0U);
  }

  // A parent with its own held-out file trains on all of its data, as one that split its data by another rule might.
  void nothing_that_an_ancestor_trained_on_is_held_out() {
    const Workbench bench;
    const std::string book = letters(30'000, 1);
    const Path old_records = bench.file("old.jsonl", short_texts(0, 300) + chats(0, 200));
    const Path new_records = bench.file("new.jsonl", short_texts(300, 500) + chats(200, 300));
    const Made parent = make_project(bench, "parent",
                                     {.data = {bench.file("book.txt", book.substr(0, 29'000)), old_records},
                                      .held_out = {bench.file("other.txt", letters(500, 9))}},
                                     "128");
    const std::vector<Path> all = {bench.file("longer.txt", book), bench.file("shorter.txt", book.substr(0, 20'000)),
                                   old_records, new_records};
    const Made child = make_project(bench, "child", {.data = all, .model = bench.path("parent").string()});
    QCOMPARE(count_shared(child.held_out, parent.training), 0U);
    QVERIFY(child.held_out.contains(book.substr(29'500, 16)) || child.held_out.contains(book.substr(29'520, 16)));

    make_project(bench, "middle", {.data = {new_records}, .model = bench.path("parent").string()});
    const Made grandchild = make_project(bench, "grandchild", {.data = all, .model = bench.path("middle").string()});
    QCOMPARE(count_shared(grandchild.held_out, parent.training), 0U);
    VERIFY_FAILS(make_project(bench, "again", {.data = {old_records}, .model = bench.path("parent").string()}),
                 "has been trained on this data before");
  }

  void an_export_leads_back_to_its_project_after_it_is_moved() {
    const Workbench bench;
    qputenv("XDG_DATA_HOME", bench.path("user").string());
    const Path old_records = bench.file("old.jsonl", short_texts(0, 300) + chats(0, 200));
    const Made parent =
        make_project(bench, "parent", {.data = {old_records}, .held_out = {bench.file("other.txt", letters(500, 9))}});
    export_project(bench.path("parent"), bench.path("export"), ExportFormat::hugging_face, {});
    std::filesystem::rename(bench.path("export"), bench.path("moved"));
    const Path new_records = bench.file("new.jsonl", short_texts(300, 500) + chats(200, 300));
    const Made child =
        make_project(bench, "child", {.data = {old_records, new_records}, .model = bench.path("moved").string()});
    QVERIFY(!child.held_out.empty());
    QCOMPARE(count_shared(child.held_out, parent.training), 0U);
  }

  void the_same_data_gives_a_child_what_its_parent_held_out() {
    const Workbench bench;
    const std::vector<Path> data = {bench.file("book.txt", letters(20'000, 1)),
                                    bench.file("a.jsonl", short_texts(0, 300) + chats(0, 200))};
    const Made parent = make_project(bench, "parent", {.data = data});
    QVERIFY(make_project(bench, "child", {.data = data, .model = bench.path("parent").string()}).held_out ==
            parent.held_out);
  }
};

QTEST_GUILESS_MAIN(TestHeldOut)
#include "test_held_out.moc"
