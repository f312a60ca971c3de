// Tests encoding and decoding, reading and saving a tokenizer's files, and learning BPE.
#include <algorithm>
#include <future>
#include <nlohmann/json.hpp>
#include <sstream>

#include "core/base/error.h"
#include "core/base/random.h"
#include "core/tokenizer/bpe_learner.h"
#include "core/tokenizer/characters.h"
#include "tests/core/tokenizer/small_tokenizer.h"
#include "tests/support/checks.h"

using namespace lullwork;

namespace {

using Small = SmallTokenizer;

std::string repeated(std::string_view text, int times) {
  std::string whole;
  for (int done = 0; done < times; ++done) whole += text;
  return whole;
}

Json split_by(const std::string& pattern) {
  Json json = Json::parse(R"({"type": "Sequence", "pretokenizers": [{"type": "Split", "behavior": "Isolated"},
      {"type": "ByteLevel", "add_prefix_space": false, "use_regex": false}]})");
  json["pretokenizers"][0]["pattern"]["Regex"] = pattern;
  return json;
}

std::string refusal_of(const Json& change) {
  Small small;
  small.file.merge_patch(change);
  return error_of([&] { small.load(); });
}

}  // namespace

class TestTokenizer : public QObject {
  Q_OBJECT

 private slots:
  void the_published_gpt2_cases_pass() {
    const Path folder = shared_data("tokenizer");
    REQUIRE_SHARED_DATA(folder);
    const Tokenizer gpt2 = Tokenizer::from_folder(folder);
    const std::string separator = "\n__ggml_vocab_test__\n";
    std::string texts = read_file(folder / "ggml-vocab-gpt-2.gguf.inp");
    std::istringstream lines(read_file(folder / "ggml-vocab-gpt-2.gguf.out"));
    int cases = 0;
    for (std::string line; std::getline(lines, line); ++cases) {
      const std::string text = texts.substr(0, texts.find(separator));
      texts.erase(0, text.size() + separator.size());
      std::istringstream numbers(line);
      const Ids expected{std::istream_iterator<uint32_t>(numbers), std::istream_iterator<uint32_t>()};
      QCOMPARE(gpt2.encode(text), expected);
      QCOMPARE(gpt2.decode(expected), text);
    }
    QCOMPARE(cases, 46);
    QCOMPARE(gpt2.tables().pre_tokenizer, "gpt-2");
    QCOMPARE(gpt2.tables().merges.front(), "Ġ t");
  }

  void threads_agree_on_a_corpus_that_the_file_would_truncate() {
    const Path corpus = shared_data("corpora/tinyshakespeare.txt");
    REQUIRE_SHARED_DATA(corpus);
    const Tokenizer gpt2 = Tokenizer::from_folder(shared_data("tokenizer"));
    const std::string text = read_file(corpus);
    auto other = std::async(std::launch::async, [&] { return gpt2.encode(text); });
    const Ids ids = gpt2.encode(text);
    QCOMPARE(ids.size(), 338'025U);
    QVERIFY(other.get() == ids);
  }

  // Quadratic time would run past the test's time limit.
  void long_runs_of_one_character_survive() {
    REQUIRE_SHARED_DATA(shared_data("tokenizer"));
    Small qwen;
    qwen.file["normalizer"] = {{"type", "NFC"}};
    qwen.file["pre_tokenizer"] = split_by(R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}|)"
                                          R"( ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)");
    QCOMPARE(qwen.load().tables().pre_tokenizer, "qwen2");
    for (const Tokenizer& tokenizer : {Tokenizer::from_folder(shared_data("tokenizer")), qwen.load()}) {
      for (const char* unit : {"a", " ", "\n", "7", "<", "=", "测", "\u0301", "\xFF"}) {
        const std::string text = repeated(unit, 500'000) + "x";
        QVERIFY(tokenizer.decode(tokenizer.encode(text)) == text);
      }
    }
    QCOMPARE(qwen.load().encode(repeated("\u0301\u0323", 300'000)).size(), 1'200'000U);
  }

  void any_bytes_come_back_as_they_were() {
    Small small;
    small.add("<mask>")["single_word"] = true;
    const Tokenizer tokenizer = small.load();
    const std::vector<std::string> parts = {"\xC3", "\xA9", "\xED\xA0\x80", "\xF0\x9F", " ", "ab", "<mask>", {'\0'}};
    Random random(1);
    for (int turn = 0; turn < 2000; ++turn) {
      std::string text;
      for (auto left = random.below(8); left > 0; --left) text += parts[random.below(parts.size())];
      QCOMPARE(tokenizer.decode(tokenizer.encode(text)), text);
    }
    QCOMPARE(tokenizer.decode(Ids{'a', 999'999}), "a");
  }

  void merges_as_strings_or_pairs_give_the_same_ids() {
    Small small;
    const Tokenizer strings = small.load();
    small.file["model"]["merges"] = Json::parse(R"([["a", "b"], ["ab", "c"], ["Ġ", "a"]])");
    QCOMPARE(strings.encode("abc ab ax"), (Ids{Small::abc, ' ', Small::ab, Small::space_a, 'x'}));
    QCOMPARE(small.load().encode("abc ab ax"), strings.encode("abc ab ax"));
    QCOMPARE(small.load().content_hash(), strings.content_hash());
  }

  void tokenizers_on_one_thread_keep_their_own_words() {
    Small small;
    const Tokenizer first = small.load();
    small.file["model"]["merges"] = Json::array({"a b"});
    small.file["model"]["vocab"]["ab"] = 70'000;
    small.file["added_tokens"] = Json::array();
    const Tokenizer second = small.load();
    QCOMPARE(first.encode("abc"), Ids{Small::abc});
    QCOMPARE(second.encode("abc"), (Ids{70'000, 'c'}));
    QCOMPARE(second.size(), 70'001);
    QVERIFY(first.content_hash() != second.content_hash());
  }

  void a_document_has_one_start_token_and_a_scored_end() {
    Small small;
    small.start_with("<s>");
    small.config = {{"eos_token", "<|im_end|>"}, {"pad_token", {{"content", "<|im_end|>"}}}};
    const Tokenizer tokenizer = small.load();
    const uint32_t start = 262;
    QCOMPARE(tokenizer.document("ab"),
             (std::vector<Token>{{start, true, false}, {Small::ab, false, true}, {Small::turn_end, false, true}}));
    QCOMPARE(tokenizer.prompt("ab"), (Ids{start, Small::ab}));
    QCOMPARE(tokenizer.prompt("<s>ab"), (Ids{start, Small::ab}));
    QCOMPARE(tokenizer.prompt(""), Ids{start});
    QCOMPARE(Small().load().prompt(""), Ids{Small::end});
  }

  void a_document_cannot_spell_a_special_token() {
    Small small;
    small.add("<think>", false);
    const Tokenizer tokenizer = small.load();
    QCOMPARE(tokenizer.encode("<|endoftext|>"), Ids{Small::end});
    const Ids ids = ids_of(tokenizer.document("<|endoftext|><think>"));
    QCOMPARE(std::ranges::count(ids, Small::end), 1);
    QCOMPARE(std::ranges::count(ids, 262U), 1);
    QCOMPARE(tokenizer.decode(ids), "<|endoftext|><think><|endoftext|>");
  }

  void end_tokens_come_from_every_file_and_survive_saving() {
    const Small small;
    write_file(small.folder.path() / "config.json", R"({"eos_token_id": 261})");
    write_file(small.folder.path() / "generation_config.json", R"({"eos_token_id": [2, 261, 259]})");
    QCOMPARE(small.load().end_token(), Small::turn_end);
    QCOMPARE(saved_and_read(small.load()).stop_tokens(), (Ids{Small::turn_end, Small::end}));
    QCOMPARE(saved_and_read(small.load()).content_hash(), small.load().content_hash());
    write_file(small.folder.path() / "special_tokens_map.json", R"({"eos_token": {"content": "<|im_start|>"}})");
    QCOMPARE(small.load().end_token(), Small::turn_start);
  }

  void bytes_are_their_own_ids() {
    const ScratchFolder bare;
    write_file(bare.path() / "config.json", R"({"vocab_size": 256, "eos_token_id": 2})");
    const Tokenizer bytes = Tokenizer::of_bytes();
    for (const Tokenizer& tokenizer : {bytes, saved_and_read(bytes), Tokenizer::from_folder(bare.path())}) {
      QCOMPARE(tokenizer.size(), 256);
      QCOMPARE(tokenizer.document("a\xFF"), (std::vector<Token>{{'a', true, false}, {255, false, true}}));
      QCOMPARE(tokenizer.prompt(""), Ids{'\n'});
      QVERIFY(!tokenizer.start_token() && !tokenizer.end_token() && tokenizer.stop_tokens().empty());
      QCOMPARE(tokenizer.tables().pre_tokenizer, "none");
      QCOMPARE(tokenizer.content_hash(), bytes.content_hash());
    }
  }

  void replacing_does_not_search_the_inserted_text() {
    QCOMPARE(with_all_replaced("a-aa", "a", "aa"), "aa-aaaa");
    QCOMPARE(with_all_replaced("aaa", "aa", ""), "a");
    QCOMPARE(with_all_replaced("", "a", "b"), "");
  }

  void other_kinds_are_refused_by_name() {
    VERIFY_CONTAINS(refusal_of({{"model", {{"type", "WordPiece"}}}}), "model is WordPiece");
    VERIFY_CONTAINS(refusal_of({{"model", {{"type", "Unigram"}}}}), "model is Unigram");
    VERIFY_CONTAINS(refusal_of({{"model", {{"byte_fallback", true}}}}), "byte_fallback");
    VERIFY_CONTAINS(refusal_of({{"model", {{"dropout", 0.1}}}}), "dropout");
    VERIFY_CONTAINS(refusal_of({{"model", {{"merges", Json::array({"x y"})}}}}), "merge \"x y\"");
    VERIFY_CONTAINS(refusal_of({{"pre_tokenizer", {{"type", "Metaspace"}}}}), "Metaspace");
    VERIFY_CONTAINS(refusal_of({{"pre_tokenizer", nullptr}}), "not ByteLevel");
    VERIFY_CONTAINS(refusal_of({{"normalizer", {{"type", "Lowercase"}}}}), "normalizer is Lowercase");
    VERIFY_CONTAINS(refusal_of({{"post_processor", {{"type", "BertProcessing"}}}}), "BertProcessing");
    VERIFY_CONTAINS(refusal_of({{"pre_tokenizer", split_by(R"(\h+)")}}), "uses \"\\h\"");
    VERIFY_CONTAINS(refusal_of({{"pre_tokenizer", split_by(R"(\p{N}{1,3}+)")}}), "uses \"}+\"");
    VERIFY_CONTAINS(refusal_of({{"pre_tokenizer", split_by("(a")}}), "malformed");

    const ScratchFolder folder;
    VERIFY_FAILS(Tokenizer::from_folder(folder.path()), folder.path().string() + ". It has no tokenizer.json");
    write_file(folder.path() / "tokenizer.model", "");
    VERIFY_FAILS(Tokenizer::from_folder(folder.path()), "SentencePiece");
    write_file(folder.path() / "tokenizer.json", "{\"model\": ");
    VERIFY_FAILS(Tokenizer::from_folder(folder.path()), "tokenizer.json is not valid JSON");
  }

  void learning_merges_the_commonest_pairs_first() {
    BpeLearner learner;
    learner.add("aaaa\naaaa\nxy\nxy\nxy\nonce");
    const ScratchFolder folder;
    learner.save(1000, folder.path());
    const Tokenizer learnt = Tokenizer::from_folder(folder.path());
    QCOMPARE(learnt.tables().merges, (std::vector<std::string>{"a a", "x y", "aa aa"}));
    QCOMPARE(learnt.size(), 262);
    QCOMPARE(learnt.stop_tokens(), (Ids{259, 261}));
    VERIFY_FAILS(learner.save(258, folder.path()), "at least 259");
    const std::stop_source stop;
    stop.request_stop();
    QVERIFY_THROWS_EXCEPTION(Stopped, learner.save(1000, folder.path(), stop.get_token()));
  }

  void a_learnt_tokenizer_is_repeatable_and_shortens_its_text() {
    const Path corpus = shared_data("corpora/tinyshakespeare.txt");
    REQUIRE_SHARED_DATA(corpus);
    const std::string text = read_file(corpus);
    const auto learn = [&] {
      BpeLearner learner;
      learner.add(text);
      const ScratchFolder folder;
      learner.save(4096, folder.path());
      return Tokenizer::from_folder(folder.path());
    };
    const Tokenizer learnt = learn();
    QCOMPARE(learnt.size(), 4096);
    QCOMPARE(learnt.content_hash(), learn().content_hash());
    QVERIFY(learnt.encode(text).size() < text.size() / 3);
    QVERIFY(learnt.decode(learnt.encode(text)) == text);
  }
};

QTEST_GUILESS_MAIN(TestTokenizer)
#include "test_tokenizer.moc"
