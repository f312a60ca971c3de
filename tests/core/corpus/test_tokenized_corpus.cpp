// Tests how a corpus is deduplicated, split and cut into shards.
#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "core/base/random.h"
#include "core/corpus/check_corpus.h"
#include "tests/core/corpus/made_up_corpus.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

constexpr auto all_held_out = TokenizedCorpus::Split::all_held_out;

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

// Cuts one text of bytes into shards in the simplest way, as a reference for the product's code.
Rows reference_shards(std::string_view text, bool opens, int64_t passes, const ShardConfig& config,
                      const BlobFolder& blobs) {
  const int64_t context = config.model.context;
  Random random(config.seed);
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
      for (int64_t i = start; i <= start + context; ++i) {
        const bool first = opens && i == 0;
        shard.tokens.push_back(i < std::ssize(text) ? Token{static_cast<uint8_t>(text[i]), first, !first} : Token());
      }
      if (shard.rows() == config.rows_per_shard) store();
    }
  }
  store();
  return shards;
}

// Finds the numbers of the numbered texts in rows of bytes. A number that the end of a row cuts through is missed.
std::set<int> numbers_in(const std::vector<TokenRow>& rows) {
  std::set<int> numbers;
  for (const TokenRow& row : rows) {
    std::string text;
    for (const Token& token : row) text += static_cast<char>(token.id);
    for (size_t i = text.find('<'); text.find('>', i) != std::string::npos; i = text.find('<', i + 1)) {
      numbers.insert(std::stoi(text.substr(i + 1)));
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

class TestTokenizedCorpus : public QObject {
  Q_OBJECT

 private slots:
  void one_text_is_cut_in_shifted_passes_and_its_last_tenth_is_held_out() {
    const CorpusFixture fixture;
    const std::string text = made_up_text(1'400'003);
    const CorpusSource source{.data = {fixture.file("book.txt", text)}, .context = 64};
    const TokenizedCorpus corpus = fixture.tokenize(source);
    QCOMPARE(corpus.report().kept, 1);
    QCOMPARE(corpus.held_out_tokens(), 140'000);
    QCOMPARE(corpus.training_tokens(), 1'260'003);
    QCOMPARE(corpus.training_rows(), 19'688);
    QCOMPARE(corpus.bytes_per_token(), 1.0);
    const ShardConfig config{shape_for(source), 2'600'000, 5000, 7};
    QVERIFY(corpus.write_training(config, fixture.blobs()) ==
            reference_shards(text.substr(0, 1'260'003), true, 3, config, fixture.blobs()));
    QVERIFY(std::ranges::is_permutation(
        fixture.rows_of(corpus.write_held_out(config.model, fixture.blobs())),
        fixture.rows_of(reference_shards(text.substr(1'260'003), false, 1, {config.model}, fixture.blobs()))));
  }

  void evaluation_scores_every_token_once_except_those_that_start_a_document() {
    const CorpusFixture fixture;
    std::vector<uint32_t> expected;
    for (const size_t length : {1000U, 1U, 16U, 333U}) {
      const std::string document = made_up_text(length, length);
      fixture.file(formatted("data/{}.txt", length), document);
      expected.insert(expected.end(), document.begin() + 1, document.end());
    }
    std::ranges::sort(expected);
    const CorpusSource source{.data = {fixture.path("data")}, .context = 16};
    const Rows shards = fixture.tokenize(source, all_held_out).write_held_out(shape_for(source), fixture.blobs());
    QCOMPARE(scored_ids(fixture.rows_of(shards)), expected);
    QCOMPARE(fixture.tokenize({.data = {fixture.file("two.txt", "ab")}, .context = 16}, all_held_out).held_out_tokens(),
             2);
    VERIFY_FAILS(fixture.tokenize({.data = {fixture.path("data/1.txt")}, .context = 16}, all_held_out),
                 "no token to predict");
  }

  void a_document_in_chunks_has_the_tokens_of_the_whole_even_above_16_bits() {
    const Path gpt2 = shared_data("tokenizer/tokenizer.json");
    REQUIRE_SHARED_DATA(gpt2);
    const CorpusFixture fixture;
    Json definition = Json::parse(read_file(gpt2));
    definition["model"]["vocab"]["Ġcrowd"] = 70'000;
    fixture.file("model/tokenizer.json", to_text(definition));
    fixture.file("model/tokenizer_config.json", R"({"eos_token": "<|endoftext|>"})");
    const std::string text = made_up_text(2'500'000);
    const CorpusSource source{.data = {fixture.file("book.txt", text)},
                              .tokenizer = Tokenizer::from_folder(fixture.path("model")),
                              .context = 512};
    const TokenRow whole = source.tokenizer.document(text);
    QCOMPARE(whole.back().id, 50'256U);
    const TokenizedCorpus corpus = fixture.tokenize(source, all_held_out);
    QCOMPARE(corpus.report().kept, 1);
    QCOMPARE(corpus.report().tokens, std::ssize(whole));
    const std::vector<uint32_t> ids =
        scored_ids(fixture.rows_of(corpus.write_held_out(shape_for(source), fixture.blobs())));
    QVERIFY(ids == scored_ids({whole}));
    QCOMPARE(ids.back(), 70'000U);
    const size_t first_bytes = source.tokenizer.decode(std::span(&whole[0].id, 1)).size();
    QCOMPARE(corpus.bytes_per_token(),
             static_cast<double>(text.size() - first_bytes) / static_cast<double>(ids.size()));
  }

  void a_sorted_file_gives_a_fair_sample_of_whole_records_whatever_the_context() {
    const CorpusFixture fixture;
    // Every record has 64 bytes, so that no row's end cuts through a number.
    const Path file = fixture.file("data.jsonl", numbered_texts(1000, 5000, 57) + numbered_texts(1000, 5000, 57));
    std::vector<std::set<int>> samples;
    for (const int64_t context : {64, 256}) {
      const CorpusSource source{.data = {file}, .context = context};
      const TokenizedCorpus corpus = fixture.tokenize(source);
      QCOMPARE(corpus.report().dropped, 4000);
      samples.push_back(numbers_in(fixture.rows_of(corpus.write_held_out(shape_for(source), fixture.blobs()))));
      const std::vector<TokenRow> training =
          fixture.rows_of(corpus.write_training({shape_for(source), 1, 900}, fixture.blobs()));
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
    const CorpusFixture fixture;
    const TokenizedCorpus corpus =
        fixture.tokenize({.data = {fixture.file("data.jsonl", numbered_texts(100, 320, 49'994))}, .context = 64});
    // Each of the 220 texts gives an eleventh of its 50,000 tokens, rounded down.
    QCOMPARE(corpus.held_out_tokens(), 220 * 4545);
    QCOMPARE(corpus.training_tokens() + corpus.held_out_tokens(), 11'000'000);
  }

  void what_is_held_out_is_never_trained_on() {
    const CorpusFixture fixture;
    fixture.file("data/train.jsonl", numbered_texts(1000, 1200, 57));
    const Path test = fixture.file("data/test.jsonl", numbered_texts(1190, 1220, 57));
    const CorpusSource source{.data = {fixture.path("data")}, .held_out = {test}, .context = 64};
    const TokenizedCorpus corpus = fixture.tokenize(source);
    QCOMPARE(corpus.held_out_tokens(), 30 * 64);
    QCOMPARE(*numbers_in(fixture.rows_of(corpus.write_training({shape_for(source), 1, 900}, fixture.blobs()))).rbegin(),
             1189);
    const DropCount& drops = corpus.report().drops.at(0);
    QCOMPARE(drops.count, 10);
    QCOMPARE(drops.file, fixture.path("data/train.jsonl"));
    QCOMPARE(drops.examples.at(1).line, 192);
    QCOMPARE(drops.examples.at(1).detail, "the same as line 2 of " + test.string());
    VERIFY_FAILS(fixture.tokenize({.data = {test}, .held_out = {test}, .context = 64}), "nothing to train on");
  }

  void long_files_are_duplicates_only_if_they_agree_to_the_end() {
    const CorpusFixture fixture;
    const std::string text = made_up_text(2'500'000) + ".";
    fixture.file("data/book.txt", text);
    fixture.file("data/copy.txt", "\xEF\xBB\xBF" + text);
    fixture.file("data/as_a_record.jsonl", text_line(text));
    fixture.file("data/sequel.txt", text + "!");
    const CorpusReport report = check_corpus({.data = {fixture.path("data")}});
    QCOMPARE(report.kept, 2);
    QCOMPARE(report.dropped, 2);
    QCOMPARE(report.tokens, 5'000'003);
  }

  void conversations_lie_whole_and_tight_in_rows_that_change_with_each_pass() {
    const CorpusFixture fixture;
    const CorpusSource source{.data = {fixture.file("chats.jsonl", numbered_chats(600))}, .context = 400};
    const TokenizedCorpus corpus = fixture.tokenize(source);
    QVERIFY(corpus.training_tokens() > corpus.training_rows() * 401 * 9 / 10);
    const int64_t two_passes = 2 * corpus.training_rows() * source.context;
    const std::vector<TokenRow> training =
        fixture.rows_of(corpus.write_training({shape_for(source), two_passes, 50}, fixture.blobs()));
    const std::vector<TokenRow> held_out = fixture.rows_of(corpus.write_held_out(shape_for(source), fixture.blobs()));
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
    // This many of the 600 have a SHA-256 in the lowest tenth of its range.
    QCOMPARE(held_out_count, 46);
    QCOMPARE(std::ranges::count(uses, 2), 600 - held_out_count);
    std::set<std::set<int>> row_contents;
    for (const TokenRow& row : training) row_contents.insert(numbers_in({row}));
    QVERIFY(row_contents.size() > training.size() * 9 / 10);
  }

  void no_answer_is_trained_without_its_end() {
    const CorpusFixture fixture;
    const TokenRow first = Tokenizer::of_bytes().conversation({{"user", "Why?"}, {"assistant", "Because."}});
    const std::string two_answers =
        to_text({{"messages", Json::array({{{"role", "user"}, {"content", "Why?"}},
                                           {{"role", "gpt"}, {"content", "Because."}},
                                           {{"role", "user"}, {"content", "So?"}},
                                           {{"role", "gpt"}, {"content", made_up_text(100)}}})}});
    CorpusSource source{.data = {fixture.file("chats.jsonl", two_answers + "\n" + chat_line("How?", made_up_text(60)) +
                                                                 chat_line(made_up_text(60), "No."))},
                        .context = 60};
    const TokenizedCorpus corpus = fixture.tokenize(source, all_held_out);
    const CorpusReport& report = corpus.report();
    QCOMPARE(report.shortened, 1);
    QCOMPARE(report.too_long, 3);
    QCOMPARE(report.drops.at(0).reason, "the answer does not fit the context");
    QCOMPARE(report.drops.at(1).reason, "the prompt fills the whole context");
    QVERIFY(documents_in(fixture.rows_of(corpus.write_held_out(shape_for(source), fixture.blobs())).at(0)) ==
            std::vector<TokenRow>{first});
    source.context = report.fitting_context;
    QCOMPARE(check_corpus(source).too_long, 0);
    --source.context;
    QCOMPARE(check_corpus(source).too_long, 1);
    source.context = std::ssize(first) - 2;
    VERIFY_FAILS(fixture.tokenize(source), formatted("all would fit in {}", report.fitting_context));
  }

  void text_and_conversations_mix_and_both_are_held_out() {
    const CorpusFixture fixture;
    const CorpusSource source{
        .data = {fixture.file("chats.jsonl", numbered_chats(200)), fixture.file("book.txt", made_up_text(30'000))},
        .context = 200};
    const TokenizedCorpus corpus = fixture.tokenize(source);
    const std::vector<TokenRow> training =
        fixture.rows_of(corpus.write_training({shape_for(source), 1, 50}, fixture.blobs()));
    const std::vector<TokenRow> held_out = fixture.rows_of(corpus.write_held_out(shape_for(source), fixture.blobs()));
    QCOMPARE(std::ssize(training), corpus.training_rows());
    QVERIFY(numbers_in(held_out).size() > 10);
    QVERIFY(std::ranges::any_of(held_out, [](const TokenRow& row) { return numbers_in({row}).empty(); }));
    // The held-out end of the book has no target where it begins.
    QCOMPARE(std::ssize(scored_ids(training)) + std::ssize(scored_ids(held_out)), corpus.report().scored_tokens - 1);
  }

  void too_little_is_refused_with_what_is_there_and_what_is_needed() {
    const CorpusFixture fixture;
    const auto tokenize = [&](const std::string& name, const std::string& bytes) {
      fixture.tokenize({.data = {fixture.file(name, bytes)}, .context = 64});
    };
    VERIFY_FAILS(tokenize("short.txt", made_up_text(100)),
                 "90 tokens to train on, and this model needs at least 4,096");
    VERIFY_FAILS(tokenize("ten.jsonl", numbered_texts(0, 10, 6)), "90 tokens to train on");
    VERIFY_FAILS(tokenize("chats.jsonl", numbered_chats(10)), "needs at least 16 with 1,000");
    VERIFY_FAILS(tokenize("empty.txt", ""), "empty.txt");
    VERIFY_FAILS(fixture.tokenize({.data = {fixture.file("book.txt", made_up_text(9000))},
                                   .held_out = {fixture.file("line.txt", "Too short.")},
                                   .context = 64}),
                 "too little held-out text: 10 tokens");
  }

  void a_few_dozen_conversations_are_enough() {
    const Path identity = shared_data("chat/alpaca_identity.json");
    REQUIRE_SHARED_DATA(identity);
    const CorpusFixture fixture;
    const TokenizedCorpus corpus = fixture.tokenize({.data = {identity}, .context = 1024});
    QCOMPARE(corpus.report().conversations + corpus.report().dropped, 91);
    QVERIFY(corpus.held_out_tokens() > corpus.report().tokens / 20);
  }
};

QTEST_GUILESS_MAIN(TestTokenizedCorpus)
#include "test_tokenized_corpus.moc"
