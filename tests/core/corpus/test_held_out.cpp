// Tests that the held-out data is a fair sample of every source, and has nothing that the model has been trained on.
#include <array>
#include <nlohmann/json.hpp>
#include <set>

#include "core/tokenizer/characters.h"
#include "tests/core/corpus/random_passages.h"
#include "tests/core/tokenizer/small_tokenizer.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

// Stands for a base model whose template ends a turn with <|im_end|>, which is also its end token.
Tokenizer earlier_tokenizer(bool marked_special) {
  SmallTokenizer small;
  for (Json& token : small.file["added_tokens"]) token["special"] = marked_special;
  small.config["eos_token"] = "<|im_end|>";
  return small.load("chatml");
}

// Puts <|endoftext|> in the place of <|im_end|>, as without_untrained_tokens() does.
Tokenizer with_other_end_token(const Tokenizer& tokenizer) {
  const ScratchFolder folder;
  tokenizer.save(folder.path());
  const Path file = folder.path() / "tokenizer_config.json";
  Json config = Json::parse(read_file(file));
  config["eos_token"] = "<|endoftext|>";
  config["chat_template"] = with_all_replaced(tokenizer.chat_template_source(), "<|im_end|>", "<|endoftext|>");
  write_file(file, to_text(config));
  return Tokenizer::from_folder(folder.path());
}

// An earlier corpus trains on all of the old records. `later` has those and the new ones, and another end token.
struct ChangedTokenizer {
  struct HeldOut {
    size_t passages = 0;
    size_t trained_passages = 0;
  };

  ChangedTokenizer(const std::string& old_records, const std::string& new_records, const Tokenizer& earlier)
      : model{.vocabulary = earlier.size(), .context = 128},
        later{.data = {fixture.file("old.jsonl", old_records), fixture.file("new.jsonl", new_records)},
              .tokenizer = with_other_end_token(earlier),
              .context = model.context,
              .earlier_tokenizer = earlier} {
    const TokenizedCorpus corpus = fixture.tokenize({.data = {fixture.path("old.jsonl")},
                                                     .held_out = {fixture.file("other.txt", random_letters(500, 9))},
                                                     .tokenizer = earlier,
                                                     .context = model.context});
    const Rows shards = corpus.write_training({model, 1, 50}, fixture.blobs());
    for (const RowRange& range : shards) later.trained_shards.push_back(fixture.blobs().path_of(range.shard));
    trained = passages_in(fixture.rows_of(shards));
  }

  HeldOut held_out_later() const {
    const Rows shards = fixture.tokenize(later).write_held_out(model, fixture.blobs());
    const std::set<std::string> passages = passages_in(fixture.rows_of(shards));
    return {passages.size(), count_shared(passages, trained)};
  }

  CorpusFixture fixture;
  ModelShape model;
  CorpusSource later;
  std::set<std::string> trained;
};

}  // namespace

class TestHeldOut : public QObject {
  Q_OBJECT

 private slots:
  void every_source_gives_its_share_to_any_first_part_of_the_rows() {
    const CorpusFixture fixture;
    fixture.file("data/1.txt", random_letters(200'000, 1, 'a', 4));
    fixture.file("data/2.txt", random_letters(100'000, 2, 'e', 4));
    fixture.file("data/3.txt", random_letters(50'000, 3, 'i', 4));
    fixture.file("data/4.jsonl", short_texts(0, 775, 'm', 4));
    const TokenizedCorpus corpus = fixture.tokenize({.data = {fixture.path("data")}, .context = 64});
    const std::vector<TokenRow> rows =
        fixture.rows_of(corpus.write_held_out({.vocabulary = 256, .context = 64}, fixture.blobs()));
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
    const CorpusFixture fixture;
    fixture.file("data/book.txt", random_letters(50'000, 1, 'a', 1));
    for (int source = 1; source < 26; ++source) {
      fixture.file(formatted("data/{}.jsonl", source),
                   short_texts(20 * source, (20 * source) + 20, static_cast<char>('a' + source), 1));
    }
    const TokenizedCorpus corpus = fixture.tokenize({.data = {fixture.path("data")}, .context = 64});
    std::set<uint32_t> ids;
    for (const TokenRow& row :
         fixture.rows_of(corpus.write_held_out({.vocabulary = 256, .context = 64}, fixture.blobs()))) {
      for (const Token& token : row) ids.insert(token.scored ? token.id : 'a');
    }
    QCOMPARE(ids.size(), 26U);
  }

  void conversations_that_were_trained_on_under_another_chat_template_are_not_held_out() {
    for (const bool marked_special : {true, false}) {
      const Tokenizer earlier = earlier_tokenizer(marked_special);
      ChangedTokenizer change(chats(0, 200), chats(200, 300), earlier);
      const Conversation chat = {{"user", "Hi"}, {"assistant", "Hello"}};
      QCOMPARE(ids_of(earlier.conversation(chat), true).back(), SmallTokenizer::turn_end);
      QCOMPARE(ids_of(change.later.tokenizer.conversation(chat), true).back(), SmallTokenizer::end);

      const ChangedTokenizer::HeldOut held_out = change.held_out_later();
      QCOMPARE_GT(held_out.passages, 0U);
      QCOMPARE(held_out.trained_passages, 0U);
      change.later.earlier_tokenizer.reset();
      QCOMPARE_GT(change.held_out_later().trained_passages, 0U);
    }
  }

  void short_texts_that_were_trained_on_with_another_end_token_are_not_held_out() {
    ChangedTokenizer change(short_texts(0, 300), short_texts(300, 500), earlier_tokenizer(true));
    const ChangedTokenizer::HeldOut held_out = change.held_out_later();
    QCOMPARE_GT(held_out.passages, 0U);
    QCOMPARE(held_out.trained_passages, 0U);
    change.later.earlier_tokenizer.reset();
    QCOMPARE_GT(change.held_out_later().trained_passages, 0U);
  }
};

QTEST_GUILESS_MAIN(TestHeldOut)
#include "test_held_out.moc"
