// From files as people save them to shards.
#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "core/base/random.h"
#include "core/corpus/text_encoding.h"
#include "tests/core/corpus/made_up_corpus.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

constexpr auto all_held_out = TokenisedCorpus::Split::all_held_out;

std::string decoded(const std::string& bytes) { return decode_text(bytes).value_or("(not text)"); }

ModelShape shape_for(const CorpusSource& source) {
  return {.vocabulary = source.tokenizer.size(), .context = source.context};
}

std::vector<uint32_t> scored_ids(const std::vector<TokenRow>& rows) {
  std::vector<uint32_t> ids;
  for (const TokenRow& row : rows) {
    for (const Token& token : std::span(row).subspan(1)) {
      if (token.scored) ids.push_back(token.id);
    }
  }
  std::ranges::sort(ids);
  return ids;
}

// The way of one text of bytes to its shards, written down plainly.
Rows plainly_cut(std::string_view text, bool opens, int64_t passes, const ShardPlan& plan, const BlobFolder& blobs) {
  const int64_t context = plan.model.context;
  Random random(plan.seed);
  Rows shards;
  Shard shard{.row_length = context + 1};
  const auto store = [&] {
    if (shard.rows() > 0) shards.push_back({blobs.add(encode_shard(shard)).hash, 0, shard.rows()});
    shard.tokens.clear();
  };
  for (int64_t pass = 0; pass < passes; ++pass) {
    std::vector<int64_t> starts;
    for (int64_t start = pass * context / passes; start + 1 < std::ssize(text); start += context)
      starts.push_back(start);
    random.shuffle(starts);
    for (const int64_t start : starts) {
      for (int64_t at = start; at <= start + context; ++at) {
        const bool first = opens && at == 0;
        shard.tokens.push_back(at < std::ssize(text) ? Token{static_cast<uint8_t>(text[at]), first, !first} : Token());
      }
      if (shard.rows() == plan.rows_per_shard) store();
    }
  }
  store();
  return shards;
}

// Of the numbered texts in rows of bytes. A number that the end of a row cuts through is missed.
std::set<int> numbers_in(const std::vector<TokenRow>& rows) {
  std::set<int> numbers;
  for (const TokenRow& row : rows) {
    std::string text;
    for (const Token& token : row) text += static_cast<char>(token.id);
    for (size_t at = text.find('<'); text.find('>', at) != std::string::npos; at = text.find('<', at + 1)) {
      numbers.insert(std::stoi(text.substr(at + 1)));
    }
  }
  return numbers;
}

// Padding has no scored token, and is left out.
std::vector<TokenRow> documents_in(const TokenRow& row) {
  std::vector<TokenRow> documents;
  for (const Token& token : row) {
    if (token.starts_document || documents.empty()) documents.emplace_back();
    documents.back().push_back(token);
  }
  std::erase_if(documents, [](const TokenRow& document) { return std::ranges::none_of(document, &Token::scored); });
  return documents;
}

Conversation numbered_chat(int number) {
  return {{"user", numbered_text(number, number % 37)}, {"assistant", numbered_text(number, number % 53)}};
}

std::string numbered_chats(int count) {
  std::string lines;
  for (int number = 0; number < count; ++number) {
    const Conversation chat = numbered_chat(number);
    lines += chat_line(chat[0].content, chat[1].content);
  }
  return lines;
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
    QCOMPARE(decoded("name = \"Zoë\""), "name = \"Zoë\"");
    QCOMPARE(decoded("\xFF\xFEZ\0\xEB\0\r\0\n\0\x3C\xD8\xAE\xDF"s), "Zë\n🎮");
    QCOMPARE(decoded("\xFE\xFF\0Z\0\xEB"s), "Zë");
    QCOMPARE(decoded("PK\3\4\0\0"s), "(not text)");
  }

  void damage_is_reported_by_place() {
    VERIFY_FAILS(decoded("Zoë\n" + std::string(9000, ' ') + "\nbad \xFF here"), "Line 3 holds the byte 0xFF");
    VERIFY_FAILS(decoded("\xFF\xFE\x3C\xD8"), "bytes that are not UTF-16");
  }

  void one_text_is_cut_in_shifted_passes_and_its_last_tenth_is_held_out() {
    const Workbench bench;
    const std::string text = made_up_text(1'400'003);
    const CorpusSource source{.data = {bench.file("book.txt", text)}, .context = 64};
    const TokenisedCorpus corpus = bench.tokenise(source);
    QCOMPARE(corpus.report().kept, 1);
    QCOMPARE(corpus.held_out_tokens(), 140'000);
    QCOMPARE(corpus.training_tokens(), 1'260'003);
    QCOMPARE(corpus.training_rows(), 19'688);
    QCOMPARE(corpus.bytes_per_token(), 1.0);
    const ShardPlan plan{shape_for(source), 2'600'000, 5000, 7};
    QVERIFY(corpus.write_training(plan, bench.blobs()) ==
            plainly_cut(text.substr(0, 1'260'003), true, 3, plan, bench.blobs()));
    QVERIFY(std::ranges::is_permutation(
        bench.rows_of(corpus.write_held_out(plan.model, bench.blobs())),
        bench.rows_of(plainly_cut(text.substr(1'260'003), false, 1, {plan.model}, bench.blobs()))));
  }

  void evaluation_scores_every_token_once_except_those_that_start_a_document() {
    const Workbench bench;
    std::vector<uint32_t> expected;
    for (const size_t length : {1000U, 1U, 16U, 333U}) {
      const std::string document = made_up_text(length, length);
      bench.file(formatted("data/{}.txt", length), document);
      expected.insert(expected.end(), document.begin() + 1, document.end());
    }
    std::ranges::sort(expected);
    const CorpusSource source{.data = {bench.path("data")}, .context = 16};
    const Rows shards = bench.tokenise(source, all_held_out).write_held_out(shape_for(source), bench.blobs());
    QCOMPARE(scored_ids(bench.rows_of(shards)), expected);
    QCOMPARE(bench.tokenise({.data = {bench.file("two.txt", "ab")}, .context = 16}, all_held_out).held_out_tokens(), 2);
    VERIFY_FAILS(bench.tokenise({.data = {bench.path("data/1.txt")}, .context = 16}, all_held_out),
                 "no token to predict");
  }

  void a_document_in_pieces_has_the_tokens_of_the_whole_even_above_16_bits() {
    const Path gpt2 = shared_data("tokenizer/tokenizer.json");
    REQUIRE_SHARED_DATA(gpt2);
    const Workbench bench;
    Json definition = Json::parse(read_file(gpt2));
    definition["model"]["vocab"]["Ġcrowd"] = 70'000;
    bench.file("model/tokenizer.json", to_text(definition));
    bench.file("model/tokenizer_config.json", R"({"eos_token": "<|endoftext|>"})");
    const std::string text = made_up_text(2'500'000);
    const CorpusSource source{.data = {bench.file("book.txt", text)},
                              .tokenizer = Tokenizer::from_folder(bench.path("model")),
                              .context = 512};
    const TokenRow whole = source.tokenizer.document(text);
    QCOMPARE(whole.back().id, 50'256U);
    const TokenisedCorpus corpus = bench.tokenise(source, all_held_out);
    QCOMPARE(corpus.report().kept, 1);
    QCOMPARE(corpus.report().tokens, std::ssize(whole));
    const std::vector<uint32_t> ids =
        scored_ids(bench.rows_of(corpus.write_held_out(shape_for(source), bench.blobs())));
    QVERIFY(ids == scored_ids({whole}));
    QCOMPARE(ids.back(), 70'000U);
    const size_t first_bytes = source.tokenizer.decode(std::span(&whole[0].id, 1)).size();
    QCOMPARE(corpus.bytes_per_token(),
             static_cast<double>(text.size() - first_bytes) / static_cast<double>(ids.size()));
  }

  void a_sorted_file_gives_a_fair_sample_of_whole_records_whatever_the_context() {
    const Workbench bench;
    // Every record has 64 bytes, so that no row's end cuts through a number.
    const Path file = bench.file("data.jsonl", numbered_texts(1000, 5000, 57) + numbered_texts(1000, 5000, 57));
    std::vector<std::set<int>> samples;
    for (const int64_t context : {64, 256}) {
      const CorpusSource source{.data = {file}, .context = context};
      const TokenisedCorpus corpus = bench.tokenise(source);
      QCOMPARE(corpus.report().dropped, 4000);
      samples.push_back(numbers_in(bench.rows_of(corpus.write_held_out(shape_for(source), bench.blobs()))));
      const std::vector<TokenRow> training =
          bench.rows_of(corpus.write_training({shape_for(source), 1, 900}, bench.blobs()));
      QCOMPARE(std::ssize(training), corpus.training_rows());
      std::set<int> numbers = numbers_in(training);
      QCOMPARE(corpus.held_out_tokens(), 64 * std::ssize(samples.back()));
      QCOMPARE(numbers.size(), 4000 - samples.back().size());
      numbers.insert(samples.back().begin(), samples.back().end());
      QCOMPARE(numbers.size(), 4000U);
    }
    QCOMPARE(samples[0], samples[1]);
    for (int thousand = 1; thousand < 5; ++thousand) {
      const int64_t count = std::ranges::count(samples[0], thousand, [](int number) { return number / 1000; });
      QVERIFY(count > 60 && count < 140);
    }
  }

  void no_more_than_a_million_tokens_are_held_out() {
    const Workbench bench;
    const TokenisedCorpus corpus =
        bench.tokenise({.data = {bench.file("data.jsonl", numbered_texts(100, 320, 49'994))}, .context = 64});
    // Each of the 220 texts gives an eleventh of its 50,000 tokens, rounded down.
    QCOMPARE(corpus.held_out_tokens(), 220 * 4545);
    QCOMPARE(corpus.training_tokens() + corpus.held_out_tokens(), 11'000'000);
  }

  void what_is_held_out_is_never_trained_on() {
    const Workbench bench;
    bench.file("data/train.jsonl", numbered_texts(1000, 1200, 57));
    const Path test = bench.file("data/test.jsonl", numbered_texts(1190, 1220, 57));
    const CorpusSource source{.data = {bench.path("data")}, .held_out = {test}, .context = 64};
    const TokenisedCorpus corpus = bench.tokenise(source);
    QCOMPARE(corpus.held_out_tokens(), 30 * 64);
    QCOMPARE(*numbers_in(bench.rows_of(corpus.write_training({shape_for(source), 1, 900}, bench.blobs()))).rbegin(),
             1189);
    const DropCount& drops = corpus.report().drops.at(0);
    QCOMPARE(drops.count, 10);
    QCOMPARE(drops.file, bench.path("data/train.jsonl"));
    QCOMPARE(drops.examples.at(1).line, 192);
    QCOMPARE(drops.examples.at(1).detail, "the same as line 2 of " + test.string());
    VERIFY_FAILS(bench.tokenise({.data = {test}, .held_out = {test}, .context = 64}), "nothing to train on");
  }

  void long_files_are_duplicates_only_if_they_agree_to_the_end() {
    const Workbench bench;
    const std::string text = made_up_text(2'500'000) + ".";
    bench.file("data/book.txt", text);
    bench.file("data/copy.txt", "\xEF\xBB\xBF" + text);
    bench.file("data/as_a_record.jsonl", text_line(text));
    bench.file("data/sequel.txt", text + "!");
    const CorpusReport report = check_corpus({.data = {bench.path("data")}});
    QCOMPARE(report.kept, 2);
    QCOMPARE(report.dropped, 2);
    QCOMPARE(report.tokens, 5'000'003);
  }

  void conversations_lie_whole_and_tight_in_rows_that_change_with_each_pass() {
    const Workbench bench;
    const CorpusSource source{.data = {bench.file("chats.jsonl", numbered_chats(600))}, .context = 400};
    const TokenisedCorpus corpus = bench.tokenise(source);
    QVERIFY(corpus.training_tokens() > corpus.training_rows() * 401 * 9 / 10);
    const int64_t two_passes = 2 * corpus.training_rows() * source.context;
    const std::vector<TokenRow> training =
        bench.rows_of(corpus.write_training({shape_for(source), two_passes, 50}, bench.blobs()));
    const std::vector<TokenRow> held_out = bench.rows_of(corpus.write_held_out(shape_for(source), bench.blobs()));
    std::vector<int> uses(600);
    for (const std::vector<TokenRow>* const rows : {&training, &held_out}) {
      for (const TokenRow& row : *rows) {
        QVERIFY(!documents_in(row).empty());
        for (const TokenRow& document : documents_in(row)) {
          const int number = *numbers_in({document}).begin();
          QVERIFY(document == source.tokenizer.conversation(numbered_chat(number)));
          uses.at(number) += rows == &training ? 1 : 100;
        }
      }
    }
    const int64_t held_out_count = std::ranges::count(uses, 100);
    // So many of the 600 have a SHA-256 in the lowest tenth of its range.
    QCOMPARE(held_out_count, 46);
    QCOMPARE(std::ranges::count(uses, 2), 600 - held_out_count);
    std::set<std::set<int>> companies;
    for (const TokenRow& row : training) companies.insert(numbers_in({row}));
    QVERIFY(companies.size() > training.size() * 9 / 10);
  }

  void no_answer_is_trained_without_its_end() {
    const Workbench bench;
    const TokenRow first = Tokenizer::of_bytes().conversation({{"user", "Why?"}, {"assistant", "Because."}});
    const std::string two_answers =
        to_text({{"messages", Json::array({{{"role", "user"}, {"content", "Why?"}},
                                           {{"role", "gpt"}, {"content", "Because."}},
                                           {{"role", "user"}, {"content", "So?"}},
                                           {{"role", "gpt"}, {"content", made_up_text(100)}}})}});
    CorpusSource source{.data = {bench.file("chats.jsonl", two_answers + "\n" + chat_line("How?", made_up_text(60)) +
                                                               chat_line(made_up_text(60), "No."))},
                        .context = 60};
    const TokenisedCorpus corpus = bench.tokenise(source, all_held_out);
    const CorpusReport& report = corpus.report();
    QCOMPARE(report.shortened, 1);
    QCOMPARE(report.too_long, 3);
    QCOMPARE(report.drops.at(0).reason, "the answer does not fit the context");
    QCOMPARE(report.drops.at(1).reason, "the prompt fills the whole context");
    QVERIFY(documents_in(bench.rows_of(corpus.write_held_out(shape_for(source), bench.blobs())).at(0)) ==
            std::vector<TokenRow>{first});
    source.context = report.fitting_context;
    QCOMPARE(check_corpus(source).too_long, 0);
    --source.context;
    QCOMPARE(check_corpus(source).too_long, 1);
    source.context = std::ssize(first) - 2;
    VERIFY_FAILS(bench.tokenise(source), formatted("all would fit in {}", report.fitting_context));
  }

  void text_and_conversations_mix_and_both_are_held_out() {
    const Workbench bench;
    const CorpusSource source{
        .data = {bench.file("chats.jsonl", numbered_chats(200)), bench.file("book.txt", made_up_text(30'000))},
        .context = 200};
    const TokenisedCorpus corpus = bench.tokenise(source);
    const std::vector<TokenRow> training =
        bench.rows_of(corpus.write_training({shape_for(source), 1, 50}, bench.blobs()));
    const std::vector<TokenRow> held_out = bench.rows_of(corpus.write_held_out(shape_for(source), bench.blobs()));
    QCOMPARE(std::ssize(training), corpus.training_rows());
    QVERIFY(numbers_in(held_out).size() > 10);
    QVERIFY(std::ranges::any_of(held_out, [](const TokenRow& row) { return numbers_in({row}).empty(); }));
    // The held-out end of the book has no target where it begins.
    QCOMPARE(std::ssize(scored_ids(training)) + std::ssize(scored_ids(held_out)), corpus.report().scored_tokens - 1);
  }

  void too_little_is_refused_with_what_is_there_and_what_is_needed() {
    const Workbench bench;
    const auto tokenise = [&](const std::string& name, const std::string& bytes) {
      bench.tokenise({.data = {bench.file(name, bytes)}, .context = 64});
    };
    VERIFY_FAILS(tokenise("short.txt", made_up_text(100)),
                 "90 tokens to train on, and this model needs at least 4,096");
    VERIFY_FAILS(tokenise("ten.jsonl", numbered_texts(0, 10, 6)), "90 tokens to train on");
    VERIFY_FAILS(tokenise("chats.jsonl", numbered_chats(10)), "needs at least 16 with 1,000");
    VERIFY_FAILS(tokenise("empty.txt", ""), "empty.txt");
    VERIFY_FAILS(bench.tokenise({.data = {bench.file("book.txt", made_up_text(9000))},
                                 .held_out = {bench.file("line.txt", "Too short.")},
                                 .context = 64}),
                 "too little held-out text: 10 tokens");
  }

  void a_few_dozen_conversations_are_enough() {
    const Path identity = shared_data("chat/alpaca_identity.json");
    REQUIRE_SHARED_DATA(identity);
    const Workbench bench;
    const TokenisedCorpus corpus = bench.tokenise({.data = {identity}, .context = 1024});
    QCOMPARE(corpus.report().conversations + corpus.report().dropped, 91);
    QVERIFY(corpus.held_out_tokens() > corpus.report().tokens / 20);
  }
};

QTEST_GUILESS_MAIN(TestCorpus)
#include "test_corpus.moc"
