#include "tests/fuzz/tokenizer_examples.h"

#include <nlohmann/json.hpp>

#include "core/tokenizer/chat/built_in_templates.h"
#include "core/tokenizer/tokenizer_json.h"

namespace lullwork::fuzz {
namespace {

constexpr const char* llama_pattern = R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3})"
                                      R"(| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)";

constexpr const char* chatml_with_default = R"({%- for message in messages %}
  {%- if loop.first and messages[0].role != "system" %}
    {{- "<|im_start|>system\nBe \"kind\".<|im_end|>\n" }}
  {%- endif %}
  {{- "<|im_start|>" + message.role + "\n" + message["content"] + "<|im_end|>\n" }}
{%- endfor %}
{%- if add_generation_prompt -%}
  {{ "<|im_start|>assistant\n" }}
{%- endif %})";

struct Example {
  explicit Example(bool every_byte) {
    Json& vocabulary = file["model"]["vocab"];
    if (!every_byte) vocabulary = {{"a", 0}, {"b", 1}, {"c", 2}, {"Ġ", 3}, {"1", 4}};
    for (const char* token : {"ab", "abc", "Ġa", "aa", "ĠĠ", "11"}) {
      const size_t id = vocabulary.size();
      vocabulary[token] = id;
    }
    file["model"]["merges"] = Json::array({"a b", "ab c", Json::array({"Ġ", "a"}), "a a", "Ġ Ġ", "1 1"});
    file["pre_tokenizer"]["use_regex"] = true;
    file.erase("decoder");
    add({"<|endoftext|>"});
  }

  void add(const Inputs& texts, bool special = true) {
    for (const std::string& text : texts) file["added_tokens"].push_back({{"content", text}, {"special", special}});
  }

  void split_first(const Json& step) {
    file["pre_tokenizer"] = {{"type", "Sequence"}, {"pretokenizers", Json::array({step, file["pre_tokenizer"]})}};
  }

  void split_only_by(const char* pattern, const char* behaviour = "Isolated") {
    file["pre_tokenizer"]["use_regex"] = false;
    split_first({{"type", "Split"}, {"pattern", {{"Regex", pattern}}}, {"behavior", behaviour}, {"invert", true}});
  }

  std::string lines() const {
    return formatted("tokenizer.json {}\ntokenizer_config.json {}\n{}", to_text(file), to_text(config), more);
  }

  Json file = byte_tokenizer_json();
  Json config = {{"eos_token", "<|endoftext|>"}};
  std::string more;
};

Example smollm(bool every_byte) {
  Example example(every_byte);
  example.add(chosen_chat_template("chatml", true).turn_tokens);
  example.split_first({{"type", "Digits"}, {"individual_digits", true}});
  example.config["chat_template"] = chatml_with_default;
  return example;
}

Example qwen3(bool every_byte) {
  Example example(every_byte);
  example.add(chosen_chat_template("qwen3", true).turn_tokens);
  example.add({"<think>", "</think>"}, false);
  example.file["normalizer"] = {{"type", "NFC"}};
  example.split_only_by(llama_pattern);
  example.more = "template qwen3\n";
  return example;
}

Example llama(bool every_byte, const char* chat_template) {
  Example example(every_byte);
  example.add(chosen_chat_template("llama3", true).turn_tokens);
  example.add({"<|begin_of_text|>"});
  example.file["model"]["ignore_merges"] = true;
  example.file["post_processor"] = Json::parse(R"({"type": "Sequence", "processors": [{"type": "ByteLevel"},
      {"type": "TemplateProcessing", "single": [{"SpecialToken": {"id": "start"}}, {"Sequence": {"id": "A"}}],
       "special_tokens": {"start": {"tokens": ["<|begin_of_text|>"]}}}]})");
  example.split_only_by(llama_pattern);
  const std::string source = chosen_chat_template(chat_template, true).source;
  example.config["chat_template"] = Json::array({{{"name", "default"}, {"template", source}}});
  return example;
}

Example with_rare_options() {
  Example example(false);
  example.file["model"].update({{"unk_token", "c"}, {"fuse_unk", true}, {"dropout", 0}, {"end_of_word_suffix", ""}});
  example.file["normalizer"] = Json::parse(R"({"type": "Sequence", "normalizers": [{"type": "NFC"}]})");
  example.file["pre_tokenizer"]["add_prefix_space"] = true;
  example.split_only_by(R"((?:a+b)+c|(?>\d+)|[^\sa]+(?=\s)|\P{L})", "Removed");
  example.split_first({{"type", "Digits"}, {"individual_digits", false}});
  example.config = Json::parse(R"({"bos_token": {"content": "<s>"}, "add_bos_token": true, "model_max_length": 64,
      "lullwork": {"version": 1, "stop_tokens": [12]}, "added_tokens_decoder": {
        "12": {"content": "<s>", "special": true, "lstrip": true, "rstrip": true},
        "13": {"content": "e\u0301", "normalized": true, "single_word": true}}})");
  example.more = R"(special_tokens_map.json {"pad_token": "b", "unk_token": {"content": "c"}})"
                 "\n"
                 R"(generation_config.json {"eos_token_id": [11, 13]})"
                 "\n";
  return example;
}

Example with_byte_fallback() {
  Example example(false);
  Json& model = example.file["model"];
  model.update({{"byte_fallback", true}, {"unk_token", "<unk>"}, {"merges", Json::array({"a b", "▁ ab"})}});
  model["vocab"] = {{"<unk>", 0}, {"a", 1}, {"b", 2}, {"▁", 3}, {"ab", 4}, {"▁ab", 5}};
  for (int byte = 0; byte < 256; ++byte) model["vocab"][formatted("<0x{:02X}>", byte)] = 6 + byte;
  example.file["pre_tokenizer"] = {
      {"type", "Metaspace"}, {"replacement", "▁"}, {"prepend_scheme", "first"}, {"split", false}};
  return example;
}

}  // namespace

Inputs whole_tokenizers() {
  return {Example(true).lines(), smollm(true).lines(), qwen3(true).lines(), llama(true, "llama3").lines(),
          llama(true, "llama3.1").lines()};
}

Inputs partial_tokenizers() {
  return {Example(false).lines(),
          smollm(false).lines(),
          qwen3(false).lines(),
          llama(false, "llama3.1").lines(),
          with_rare_options().lines(),
          with_byte_fallback().lines(),
          Example(false).lines() + "chat_template.jinja {#- odd +#} {{ 'a\\q' -}} {% x %}\ntemplate plain\n",
          Example(false).lines() + "chat_template.jinja {#- odd +#} {{ 'a\\q' -}} {% x %}\n",
          "config.json {\"vocab_size\": 256, \"eos_token_id\": 2}\n"};
}

Inputs example_texts() {
  return {"abc  aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa it's 1111\r\n\n <s> e\u0301 <|endoftext|>",
          "Be kind\x1eUZoe\u0308\u0323 测试 \u1112\u1161\u11AB ½ 🦉\xff\xe2\x80<|im_end|>\x1e"
          "A<think>\nab\n</think>\n\n Yes\u2003<|eot_id|>\x1eU<tool_response>1</tool_response>\x1e"
          "Aabc"};
}

}  // namespace lullwork::fuzz
