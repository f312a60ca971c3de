#include "core/tokenizer/tokenizer_json.h"

#include <map>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/tokenizer/characters.h"

namespace lullwork {
namespace {

using Kind = SplitStep::Kind;
using IdsBySpelling = std::unordered_map<std::string_view, uint32_t>;

constexpr size_t max_tokens = 1 << 22;
// Every id up to the highest takes memory, so without this limit a tiny file could ask for hundreds of megabytes.
constexpr size_t max_unused_ids = 100'000;
constexpr size_t max_token_bytes = 1 << 16;
constexpr size_t max_pattern_bytes = 1 << 16;
constexpr size_t max_steps = 32;

[[noreturn]] void refuse_component(std::string_view what, std::string_view name) {
  fail(
      "Its {} is {}. Lullwork reads byte-level BPE, as in Llama 3 and Qwen, and BPE with byte fallback, as in Mistral "
      "and Gemma.",
      what, printable(name));
}

// Flattens nested Sequence stages into one list.
void collect_stages(const Json& stage, const char* list_key, std::vector<const Json*>& stages) {
  if (text_field(stage, "type") != "Sequence") return stages.push_back(&stage);
  for (const Json& inner : array_field(stage, list_key, max_steps)) collect_stages(inner, list_key, stages);
}

std::vector<const Json*> stages_of(const Json& file, const char* key, const char* list_key) {
  std::vector<const Json*> stages;
  if (has_field(file, key)) collect_stages(object_field(file, key), list_key, stages);
  if (stages.size() > max_steps) fail("Its {} has more than {} steps.", key, max_steps);
  return stages;
}

void require_plain_bpe(const Json& model) {
  // Old files do not name the model's type.
  const char* implied = has_field(model, "merges") ? "BPE" : "WordPiece or Unigram";
  const std::string type = has_field(model, "type") ? text_field(model, "type") : implied;
  if (type != "BPE") refuse_component("model", type);

  if (has_field(model, "dropout") && model.at("dropout") != 0) refuse_component("model", "BPE with dropout");
  for (const char* key : {"continuing_subword_prefix", "end_of_word_suffix"}) {
    if (has_field(model, key) && !text_field(model, key).empty())
      refuse_component("model", formatted("BPE with {}", key));
  }
}

SplitStep split_step(const Json& stage) {
  const std::string behaviour = text_field(stage, "behavior");
  const bool only_matches = behaviour == "Removed" && flag_field(stage, "invert");
  if (behaviour != "Isolated" && !only_matches)
    refuse_component("pre-tokenizer", "a Split whose behavior is " + behaviour);
  const Json& pattern = object_field(stage, "pattern");
  if (!has_field(pattern, "Regex")) refuse_component("pre-tokenizer", "a Split by a String");
  return {only_matches ? Kind::only_matches : Kind::around_matches, text_field(pattern, "Regex", max_pattern_bytes)};
}

std::vector<SplitStep> read_split_steps(const Json& file) {
  std::vector<SplitStep> steps;
  bool in_bytes = false;
  for (const Json* stage : stages_of(file, "pre_tokenizer", "pretokenizers")) {
    const std::string type = text_field(*stage, "type");
    if (in_bytes) refuse_component("pre-tokenizer", type + " after ByteLevel");
    if (type == "Split") {
      steps.push_back(split_step(*stage));
    } else if (type == "Digits") {
      steps.push_back({flag_field(*stage, "individual_digits") ? Kind::around_each_digit : Kind::around_numbers});
    } else if (type == "ByteLevel") {
      in_bytes = true;
      if (flag_field(*stage, "add_prefix_space", true)) steps.push_back({Kind::add_leading_space});
      if (flag_field(*stage, "use_regex", true)) steps.push_back({Kind::around_matches, std::string(gpt2_pattern)});
    } else {
      refuse_component("pre-tokenizer", type == "Metaspace" ? "Metaspace, without byte_fallback" : type);
    }
  }
  if (!in_bytes) refuse_component("pre-tokenizer", "not ByteLevel");
  return steps;
}

bool read_uses_nfc(const Json& file) {
  const std::vector<const Json*> stages = stages_of(file, "normalizer", "normalizers");
  for (const Json* stage : stages) {
    if (text_field(*stage, "type") != "NFC") refuse_component("normalizer", text_field(*stage, "type"));
  }
  return !stages.empty();
}

// True if the stage looks for a plain space.
bool matches_a_space(const Json& stage) {
  return has_field(stage, "pattern") && stage.at("pattern") == Json{{"String", " "}};
}

SpaceMarking read_metaspace(const Json& stage) {
  if (text_field(stage, "replacement") != space_mark)
    refuse_component("pre-tokenizer", "a Metaspace with a replacement of its own");
  const std::string usual = flag_field(stage, "add_prefix_space", true) ? "always" : "never";
  const std::string scheme = has_field(stage, "prepend_scheme") ? text_field(stage, "prepend_scheme") : usual;
  SpaceMarking spaces{.splits = flag_field(stage, "split", true)};
  if (scheme != "never") spaces.prefix = scheme == "first" ? SpaceMarking::Prefix::first : SpaceMarking::Prefix::always;
  return spaces;
}

SpaceMarking read_space_marking(const Json& file) {
  SpaceMarking spaces;
  for (const Json* stage : stages_of(file, "normalizer", "normalizers")) {
    const std::string type = text_field(*stage, "type");
    if (type == "Prepend" && text_field(*stage, "prepend") == space_mark &&
        spaces.prefix == SpaceMarking::Prefix::never) {
      spaces.prefix = SpaceMarking::Prefix::always;
    } else if (type == "Replace" && matches_a_space(*stage) && text_field(*stage, "content") == space_mark) {
      spaces.in_normalizer = true;
    } else {
      refuse_component("normalizer", type + " beside byte_fallback");
    }
  }
  const std::vector<const Json*> stages = stages_of(file, "pre_tokenizer", "pretokenizers");
  if (!spaces.in_normalizer) {
    if (spaces.prefix != SpaceMarking::Prefix::never || stages.size() != 1 ||
        text_field(*stages[0], "type") != "Metaspace")
      refuse_component("model", "BPE with byte_fallback, but without SentencePiece's marking of spaces");
    return read_metaspace(*stages[0]);
  }
  // Gemma splits at spaces, of which the normalizer has left none.
  for (const Json* stage : stages) {
    if (text_field(*stage, "type") != "Split" || !matches_a_space(*stage) || flag_field(*stage, "invert"))
      refuse_component("pre-tokenizer", text_field(*stage, "type") + " after a normalizer that marks spaces");
  }
  return spaces;
}

std::string read_start_token(const Json& file) {
  std::vector<std::string> start_tokens;
  for (const Json* stage : stages_of(file, "post_processor", "processors")) {
    const std::string type = text_field(*stage, "type");
    if (type == "ByteLevel") continue;
    if (type != "TemplateProcessing") refuse_component("post-processor", type);
    for (const Json& item : array_field(*stage, "single", max_steps)) {
      if (!has_field(item, "SpecialToken")) break;
      const std::string name = text_field(object_field(item, "SpecialToken"), "id");
      const Json& special = object_field(object_field(*stage, "special_tokens"), name.c_str());
      for (const Json& token : array_field(special, "tokens", max_steps)) {
        start_tokens.push_back(as_text(token, "tokens", max_token_bytes));
      }
    }
  }
  if (start_tokens.size() > 1) refuse_component("post-processor", "a TemplateProcessing with several start tokens");
  return start_tokens.empty() ? "" : start_tokens.front();
}

Merge read_merge(const Json& merge, const IdsBySpelling& ids) {
  std::string_view left;
  std::string_view right;
  if (merge.is_string()) {
    const std::string_view both = merge.get_ref<const std::string&>();
    left = both.substr(0, both.find(' '));
    right = both.substr(std::min(both.size(), left.size() + 1));
  } else if (merge.is_array() && merge.size() == 2 && merge[0].is_string() && merge[1].is_string()) {
    left = merge[0].get_ref<const std::string&>();
    right = merge[1].get_ref<const std::string&>();
  }
  const auto id_of = [&](std::string_view spelling) {
    const auto found = ids.find(spelling);
    if (found == ids.end()) {
      fail("Its merge {} does not join two of its tokens into a third.", printable(to_text(merge).substr(0, 200)));
    }
    return found->second;
  };
  return {id_of(left), id_of(right), id_of(std::string(left).append(right))};
}

BpeModel read_model(const Json& json, IdsBySpelling& ids) {
  BpeModel model{.ignore_merges = flag_field(json, "ignore_merges"),
                 .fuse_unknown = flag_field(json, "fuse_unk"),
                 .byte_fallback = flag_field(json, "byte_fallback")};
  const auto& vocabulary = object_field(json, "vocab", max_tokens).get_ref<const Json::object_t&>();
  if (vocabulary.empty()) fail("Its vocabulary is empty.");
  ids.reserve(vocabulary.size());
  std::vector<bool> taken(vocabulary.size() + max_unused_ids);
  for (const auto& [spelling, value] : vocabulary) {
    const auto id = static_cast<uint32_t>(as_integer(value, "vocab", 0, max_tokens - 1));
    if (id >= taken.size()) {
      fail("It has the id {} but only {} tokens, and at most {} ids may be unused.", id, vocabulary.size(),
           with_commas(max_unused_ids));
    }
    if (taken[id]) fail("Two of its tokens have the id {}.", id);
    taken[id] = true;
    if (id >= model.spellings.size()) model.spellings.resize(id + 1);
    model.spellings[id] = spelling;
    ids[spelling] = id;
  }
  for (const Json& merge : array_field(json, "merges", max_tokens)) model.merges.push_back(read_merge(merge, ids));
  if (has_field(json, "unk_token")) {
    const auto unknown = ids.find(text_field(json, "unk_token"));
    if (unknown != ids.end()) model.unknown = unknown->second;
  }
  return model;
}

AddedToken read_added_token(const Json& json) {
  return {.text = text_field(json, "content", max_token_bytes),
          .special = flag_field(json, "special"),
          .normalized = flag_field(json, "normalized", !flag_field(json, "special")),
          .single_word = flag_field(json, "single_word"),
          .strips_left = flag_field(json, "lstrip"),
          .strips_right = flag_field(json, "rstrip")};
}

// Lists the added tokens in the order in which transformers adds them. If two have the same text, the first counts.
std::vector<AddedToken> listed_tokens(const Json& file, const Json& config, const IdsBySpelling& ids) {
  std::vector<AddedToken> listed;
  if (has_field(file, "added_tokens")) {
    for (const Json& token : array_field(file, "added_tokens", max_tokens)) listed.push_back(read_added_token(token));
  }
  if (has_field(config, "added_tokens_decoder")) {
    // The keys are numbers, so a shorter one comes first.
    std::map<std::pair<size_t, std::string>, AddedToken> by_id;
    for (const auto& [id, token] : object_field(config, "added_tokens_decoder", max_tokens).items()) {
      by_id[{id.size(), id}] = read_added_token(token);
    }
    for (const auto& [id, token] : by_id) listed.push_back(token);
  }
  for (const char* key : {"bos_token", "eos_token", "unk_token", "pad_token"}) {
    const std::string text = named_token(config, key);
    if (ids.contains(text)) listed.push_back({.text = text, .special = true});
  }
  return listed;
}

// Assigns ids as the tokenizers library does: from the vocabulary, or else in order, whatever id the file gives.
std::vector<AddedToken> with_ids_assigned(std::vector<AddedToken> listed, const IdsBySpelling& ids) {
  std::vector<AddedToken> added;
  IdsBySpelling given;
  auto next = static_cast<uint32_t>(ids.size());
  for (AddedToken& token : listed) {
    if (token.text.empty() || given.contains(token.text)) continue;
    const auto known = ids.find(token.text);
    token.id = known == ids.end() ? next : known->second;
    next = std::max(next, token.id + 1);
    given[token.text] = token.id;
    added.push_back(token);
  }
  return added;
}

}  // namespace

TokenizerDefinition read_definition(const Json& file, const Json& config) {
  const Json& model = object_field(file, "model");
  require_plain_bpe(model);
  TokenizerDefinition definition{.start_token = read_start_token(file)};
  if (flag_field(model, "byte_fallback")) {
    if (flag_field(model, "ignore_merges")) refuse_component("model", "BPE with both byte_fallback and ignore_merges");
    definition.spaces = read_space_marking(file);
  } else {
    definition.uses_nfc = read_uses_nfc(file);
    definition.split_steps = read_split_steps(file);
  }
  IdsBySpelling ids;
  definition.model = read_model(model, ids);
  std::vector<AddedToken> listed = listed_tokens(file, config, ids);
  if (ids.contains(definition.start_token)) listed.push_back({.text = definition.start_token, .special = true});
  definition.added = with_ids_assigned(std::move(listed), ids);
  return definition;
}

std::string named_token(const Json& config, const char* key) {
  if (!has_field(config, key)) return "";
  return config.at(key).is_object() ? text_field(config.at(key), "content") : text_field(config, key);
}

Json added_tokens_json(const std::vector<AddedToken>& tokens) {
  Json list = Json::array();
  for (const AddedToken& token : tokens) {
    list.push_back({{"id", token.id},
                    {"content", token.text},
                    {"special", token.special},
                    {"normalized", token.normalized},
                    {"single_word", token.single_word},
                    {"lstrip", token.strips_left},
                    {"rstrip", token.strips_right}});
  }
  return list;
}

Json byte_tokenizer_json() {
  Json vocabulary;
  for (int byte = 0; byte < 256; ++byte) vocabulary[spelling_of_bytes(std::string(1, static_cast<char>(byte)))] = byte;
  const Json byte_level = {
      {"type", "ByteLevel"}, {"add_prefix_space", false}, {"trim_offsets", false}, {"use_regex", false}};
  return {{"version", "1.0"},
          {"added_tokens", Json::array()},
          {"pre_tokenizer", byte_level},
          {"decoder", byte_level},
          {"model", {{"type", "BPE"}, {"vocab", vocabulary}, {"merges", Json::array()}}}};
}

}  // namespace lullwork
