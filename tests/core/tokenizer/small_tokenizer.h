// Writes a tokenizer folder that a test can alter. It has the bytes, a few merges and the tokens that delimit turns.
#pragma once

#include <nlohmann/json.hpp>

#include "core/tokenizer/tokenizer.h"
#include "core/tokenizer/tokenizer_json.h"

namespace lullwork {

using Ids = std::vector<uint32_t>;

struct SmallTokenizer {
  static constexpr uint32_t ab = 256, abc = 257, space_a = 258, end = 259, turn_start = 260, turn_end = 261;

  SmallTokenizer() {
    file["pre_tokenizer"]["use_regex"] = true;
    file["model"]["vocab"].update({{"ab", ab}, {"abc", abc}, {"Ġa", space_a}});
    file["model"]["merges"] = Json::array({"a b", "ab c", "Ġ a"});
    for (const char* text : {"<|endoftext|>", "<|im_start|>", "<|im_end|>"}) add(text);
  }

  Json& add(const std::string& text, bool special = true) {
    return file["added_tokens"].emplace_back(Json{{"content", text}, {"special", special}});
  }

  void start_with(const std::string& text) {
    add(text);
    file["post_processor"] = Json::parse(R"({"type": "TemplateProcessing",
        "single": [{"SpecialToken": {"id": "start"}}, {"Sequence": {"id": "A"}}]})");
    file["post_processor"]["special_tokens"]["start"]["tokens"] = Json::array({text});
  }

  Tokenizer load(std::string_view chat_template = "") const {
    write_file(folder.path() / "tokenizer.json", to_text(file));
    write_file(folder.path() / "tokenizer_config.json", to_text(config));
    return Tokenizer::from_folder(folder.path(), chat_template);
  }

  ScratchFolder folder;
  Json file = byte_tokenizer_json();
  Json config = Json::object();
};

inline Ids ids_of(const std::vector<Token>& tokens, bool only_scored = false) {
  Ids ids;
  for (const Token& token : tokens) {
    if (token.scored || !only_scored) ids.push_back(token.id);
  }
  return ids;
}

inline Tokenizer saved_and_read(const Tokenizer& tokenizer) {
  const ScratchFolder folder;
  tokenizer.save(folder.path());
  return Tokenizer::from_folder(folder.path());
}

}  // namespace lullwork
