// This target fuzzes tokenizers. An input has some lines that define a tokenizer, an empty line, and then a text. A
// line is "FILE CONTENT", "template NAME", or "save", which also saves the tokenizer and reads it back. "ready N"
// instead takes one of whole_tokenizers() that is loaded already, so that texts are tried quickly.
#include <algorithm>
#include <array>
#include <map>
#include <nlohmann/json.hpp>

#include "core/tokenizer/characters.h"
#include "core/tokenizer/tokenizer.h"
#include "core/tokenizer/tokenizer_json.h"
#include "tests/fuzz/target.h"
#include "tests/fuzz/tokenizer_examples.h"

namespace lullwork::fuzz {
namespace {

using Lines = std::map<std::string_view, std::string_view>;
using Ids = std::vector<uint32_t>;

constexpr std::array file_names = {"tokenizer.json", "tokenizer_config.json",  "special_tokens_map.json",
                                   "config.json",    "generation_config.json", "chat_template.jinja"};

Lines take_lines(std::string_view& input) {
  Lines lines;
  for (std::string_view line = take_until(input, '\n'); !line.empty(); line = take_until(input, '\n')) {
    const std::string_view name = take_until(line, ' ');
    lines[name] = line;
  }
  return lines;
}

Tokenizer load(const Lines& lines) {
  const ScratchFolder folder;
  for (const char* name : file_names) {
    if (lines.contains(name)) write_file(folder.path() / name, lines.at(name));
  }
  return Tokenizer::from_folder(folder.path(), lines.contains("template") ? lines.at("template") : "");
}

const std::vector<Tokenizer>& ready_tokenizers() {
  static const std::vector<Tokenizer> tokenizers = [] {
    std::vector<Tokenizer> loaded;
    for (const std::string& example : whole_tokenizers()) {
      std::string_view rest = example;
      loaded.push_back(load(take_lines(rest)));
    }
    return loaded;
  }();
  return tokenizers;
}

// A message's first letter gives its role.
Conversation as_conversation(std::string_view text) {
  Conversation messages;
  do {
    const std::string_view message = take_until(text, '\x1e');
    const char* const other_role = message.starts_with('A') ? "assistant" : "system";
    messages.push_back(
        {message.starts_with('U') ? "user" : other_role, std::string(message.substr(message.empty() ? 0 : 1))});
  } while (!text.empty());
  return messages;
}

Ids ids_of(const std::vector<Token>& tokens) {
  Ids ids(tokens.size());
  std::ranges::transform(tokens, ids.begin(), &Token::id);
  return ids;
}

void check_ids(const Tokenizer& tokenizer, const Ids& ids) {
  require(std::ranges::all_of(ids, [&](uint32_t id) { return id < tokenizer.size(); }), "Every id has a row.");
}

void check_document(const Tokenizer& tokenizer, const std::vector<Token>& tokens) {
  check_ids(tokenizer, ids_of(tokens));
  require(tokens.empty() || (tokens.front().starts_document && !tokens.front().scored &&
                             std::ranges::count(tokens, true, &Token::starts_document) == 1),
          "A document starts once, with a token that is not scored.");
}

void check_text(const Tokenizer& tokenizer, std::string_view text, bool lossless) {
  const Ids ids = tokenizer.encode(text);
  check_ids(tokenizer, ids);
  require(tokenizer.encode(text) == ids, "Remembered words give the same ids.");
  const std::string decoded = tokenizer.decode(ids);
  require(!lossless || decoded == text || to_nfc(decoded) == to_nfc(text), "A text comes back from its ids.");
  check_document(tokenizer, tokenizer.document(text));
  const Ids prompt = tokenizer.prompt(text);
  check_ids(tokenizer, prompt);
  require(!prompt.empty(), "A prompt is never empty.");
}

void check_conversation(const Tokenizer& tokenizer, const Conversation& messages) {
  check_document(tokenizer, tokenizer.conversation(messages));
  check_ids(tokenizer, tokenizer.prompt(messages));
}

void check_ready(const Tokenizer& tokenizer, std::string_view text) {
  check_text(tokenizer, text, true);
  Conversation messages = as_conversation(text);
  check_conversation(tokenizer, messages);

  // The examples spell their special tokens so, and no other.
  const auto specials = [&](const std::vector<Token>& tokens) {
    Ids ids = ids_of(tokens);
    std::erase_if(ids, [&](uint32_t id) { return !tokenizer.decode(std::span(&id, 1)).starts_with("<|"); });
    return ids;
  };
  require(specials(tokenizer.document(text)) == specials(tokenizer.document("")), "A text spells no special token.");
  const Ids framing = specials(tokenizer.conversation(messages));
  for (Message& message : messages) message.content.clear();
  require(specials(tokenizer.conversation(messages)) == framing, "A message can neither forge nor hide a turn.");
}

// Returns true if the files promise that no byte of a text is dropped or added.
bool is_lossless(const Tokenizer& tokenizer, const Lines& lines) {
  if (tokenizer.size() < 256 || lines.contains("special_tokens_map.json")) return false;
  const auto json_of = [&](const char* name, const Json& otherwise) {
    return lines.contains(name) ? parse_json_object(lines.at(name), name) : otherwise;
  };
  if (!lines.contains("tokenizer.json")) return true;
  const TokenizerDefinition definition =
      read_definition(json_of("tokenizer.json", {}), json_of("tokenizer_config.json", Json::object()));
  const auto is_byte = [](const std::string& spelling) { return bytes_of_spelling(spelling).value_or("").size() == 1; };
  const auto keeps_token = [&](const AddedToken& token) {
    return !token.strips_left && !token.strips_right && tokenizer.decode(std::span(&token.id, 1)) == token.text;
  };
  const auto keeps_words = [](const SplitStep& step) {
    return step.kind != SplitStep::Kind::only_matches && step.kind != SplitStep::Kind::add_leading_space;
  };
  return !tokenizer.tables().byte_fallback && std::ranges::count_if(definition.model.spellings, is_byte) == 256 &&
         std::ranges::all_of(definition.added, keeps_token) && std::ranges::all_of(definition.split_steps, keeps_words);
}

void check_saving(const Tokenizer& tokenizer) {
  require(std::ssize(tokenizer.tables().entries) == tokenizer.size(), "The tables have a row for every id.");
  const ScratchFolder folder;
  tokenizer.save(folder.path());
  require(Tokenizer::from_folder(folder.path()).content_hash() == tokenizer.content_hash(),
          "A saved tokenizer gives the same tokens.");
}

void check_tokenizer(std::string_view input) {
  const Lines lines = take_lines(input);
  if (lines.contains("ready")) {
    const size_t choice = lines.at("ready").empty() ? 0 : static_cast<uint8_t>(lines.at("ready").front() - '0');
    return require_success("A whole tokenizer takes any text.",
                           [&] { check_ready(ready_tokenizers()[choice % ready_tokenizers().size()], input); });
  }
  const Tokenizer tokenizer = load(lines);
  check_ids(tokenizer, tokenizer.stop_tokens());
  if (lines.contains("save"))
    require_success("A tokenizer can be saved and read again.", [&] { check_saving(tokenizer); });
  check_text(tokenizer, input, is_lossless(tokenizer, lines));
  if (input.find('\x1e') != std::string_view::npos) check_conversation(tokenizer, as_conversation(input));
}

Inputs tokenizer_seeds() {
  const Inputs texts = example_texts();
  Inputs seeds;
  for (const Inputs& examples : {whole_tokenizers(), partial_tokenizers()}) {
    for (const std::string& lines : examples) {
      seeds.push_back(formatted("{}save\n\n{}", lines, texts.front()));
      seeds.push_back(formatted("{}\n{}", lines, texts.front()));
      // An unknown template refuses a conversation.
      if (!lines.ends_with("%}\n")) seeds.push_back(formatted("{}\n{}", lines, texts.back()));
    }
  }
  for (size_t choice = 0; choice < ready_tokenizers().size(); ++choice) {
    for (const std::string& text : texts) seeds.push_back(formatted("ready {}\n\n{}", choice, text));
  }
  return seeds;
}

}  // namespace

// A thread remembers 4 MB of words, and the tables have a row for every id up to the highest.
Target tokenizer_target() { return {"tokenizer", check_tokenizer, tokenizer_seeds, 64 << 20}; }

}  // namespace lullwork::fuzz
