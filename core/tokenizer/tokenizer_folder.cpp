#include "core/tokenizer/tokenizer_folder.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/files/durable_files.h"
#include "core/tokenizer/characters.h"
#include "core/tokenizer/chat/built_in_templates.h"
#include "core/tokenizer/tokenizer_json.h"
#include "core/tokenizer/tokenizer_parts.h"

namespace lullwork {
namespace {

using AddedTokens = std::vector<AddedToken>;

constexpr int extension_version = 1;
constexpr int64_t max_file_bytes = 128'000'000;
constexpr size_t max_template_bytes = 1'000'000;
constexpr const char* tokenizer_file = "tokenizer.json";
constexpr const char* config_file = "tokenizer_config.json";

struct TokenizerFiles {
  std::string tokenizer;
  // This is tokenizer_config.json, merged with special_tokens_map.json and chat_template.jinja.
  Json config = Json::object();
  // These are the end-of-text ids that the model's configuration files name.
  std::vector<int64_t> end_ids;
  // This holds what Tokenizer::generation_settings() returns.
  Json generation = Json::object();
};

std::string read_bounded(const Path& file) {
  if (size_or_zero(file) > max_file_bytes) {
    fail("Its {} is larger than {}.", file.filename().string(), as_size(max_file_bytes));
  }
  std::string text = read_file(file);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (text.starts_with("version https://git-lfs")) {
    fail("Its {} is only a Git LFS pointer. Run git lfs pull there.", file.filename().string());
  }
  return text;
}

Json read_optional(const Path& folder, const char* name) {
  return std::filesystem::exists(folder / name) ? parse_json_object(read_bounded(folder / name), name) : Json::object();
}

std::string read_tokenizer_file(const Path& folder, const Json& model_config) {
  if (std::filesystem::exists(folder / tokenizer_file)) return read_bounded(folder / tokenizer_file);
  constexpr std::string_view advice = "Loading it in transformers and calling save_pretrained() writes one.";
  for (const char* name : {"tokenizer.model", "spiece.model"}) {
    if (std::filesystem::exists(folder / name)) {
      fail("It has no tokenizer.json, only {}, and Lullwork reads neither SentencePiece nor tiktoken files.", name);
    }
  }
  for (const char* name : {"vocab.json", "vocab.txt", config_file}) {
    if (std::filesystem::exists(folder / name)) fail("It has {} but no tokenizer.json. {}", name, advice);
  }
  if (model_config.value("vocab_size", Json()) != 256) fail("It has no tokenizer.json. Put the model's own there.");
  return to_text(byte_tokenizer_json());
}

void append_ids(const Json& object, const char* key, std::vector<int64_t>& ids) {
  if (!has_field(object, key)) return;
  // A lone number iterates as a list of one.
  for (const Json& id : object.at(key)) {
    if (id.is_number_integer()) ids.push_back(id.get<int64_t>());
  }
}

void keep_generation_settings(const Json& config, bool with_sampling, Json& kept) {
  for (const char* key : {"bos_token_id", "pad_token_id"}) {
    if (has_field(config, key) && config.at(key).is_number_unsigned()) kept[key] = config.at(key);
  }
  if (!with_sampling) return;
  if (has_field(config, "do_sample")) kept["do_sample"] = config.at("do_sample") == true;
  for (const char* key : {"temperature", "top_k", "top_p", "min_p", "repetition_penalty"}) {
    if (has_field(config, key) && config.at(key).is_number() && config.at(key) >= 0 && config.at(key) < 1e9)
      kept[key] = config.at(key);
  }
}

TokenizerFiles read_files(const Path& folder) {
  if (!std::filesystem::is_directory(folder)) fail("There is no such folder.");
  const Json model_config = read_optional(folder, "config.json");
  TokenizerFiles files{read_tokenizer_file(folder, model_config), read_optional(folder, config_file)};
  const Json token_map = read_optional(folder, "special_tokens_map.json");
  for (const auto& [key, token] : token_map.items()) {
    if (!has_field(files.config, key.c_str())) files.config[key] = token;
  }
  // GPT-2's files name no special tokens, because its tokenizer class in transformers has them as defaults.
  if (model_config.value("model_type", Json()) == "gpt2" && !files.config.contains("tokenizer_class")) {
    for (const char* key : {"bos_token", "eos_token", "unk_token"}) files.config.emplace(key, "<|endoftext|>");
  }
  if (std::filesystem::exists(folder / "chat_template.jinja")) {
    files.config["chat_template"] = read_bounded(folder / "chat_template.jinja");
  }
  if (has_field(files.config, "lullwork")) {
    const Json& extension = object_field(files.config, "lullwork");
    require_version(config_file, integer_field(extension, "version"), extension_version);
    append_ids(extension, "stop_tokens", files.end_ids);
    if (has_field(extension, "generation"))
      keep_generation_settings(object_field(extension, "generation"), true, files.generation);
  }
  const Json generation_config = read_optional(folder, "generation_config.json");
  append_ids(model_config, "eos_token_id", files.end_ids);
  append_ids(generation_config, "eos_token_id", files.end_ids);
  keep_generation_settings(model_config, false, files.generation);
  keep_generation_settings(generation_config, true, files.generation);
  return files;
}

std::optional<uint32_t> added_token_id(const AddedTokens& added, std::string_view text) {
  const auto found = std::ranges::find(added, text, &AddedToken::text);
  return found == added.end() ? std::nullopt : std::optional(found->id);
}

// Returns an empty string unless the id belongs to an added token. Configuration files often hold a default id that is
// an ordinary token in this vocabulary.
std::string added_token_text(const AddedTokens& added, int64_t id) {
  const auto found = std::ranges::find_if(added, [&](const AddedToken& token) { return token.id == id; });
  return found == added.end() ? "" : found->text;
}

std::string first_added(const AddedTokens& added, const std::vector<std::string>& texts) {
  const auto found =
      std::ranges::find_if(texts, [&](const std::string& text) { return added_token_id(added, text).has_value(); });
  return found == texts.end() ? "" : *found;
}

FramingTokens framing_tokens(const TokenizerDefinition& definition, const TokenizerFiles& files) {
  const AddedTokens& added = definition.added;
  if (!definition.start_token.empty() && !added_token_id(added, definition.start_token)) {
    fail("Its start token {} is not among its tokens.", printable(definition.start_token));
  }
  FramingTokens tokens{.bos = first_added(added, {definition.start_token, named_token(files.config, "bos_token")})};
  if (!definition.start_token.empty() || files.config.value("add_bos_token", Json()) == true) tokens.start = tokens.bos;
  std::vector<std::string> end_texts = {named_token(files.config, "eos_token")};
  for (const int64_t id : files.end_ids) end_texts.push_back(added_token_text(added, id));
  end_texts.insert(end_texts.end(), {"<|endoftext|>", "<|end_of_text|>"});
  tokens.eos = first_added(added, end_texts);
  tokens.unknown = first_added(added, {named_token(files.config, "unk_token")});
  tokens.padding = first_added(added, {named_token(files.config, "pad_token")});
  tokens.stops = {tokens.eos};
  for (const int64_t id : files.end_ids) tokens.stops.push_back(added_token_text(added, id));
  for (const AddedToken& token : added) {
    if (!without_leading(token.text, is_white_space).empty()) tokens.added.push_back(token.text);
  }
  return tokens;
}

// Returns the model's template of this name, or an empty string. A lone template has the name "default".
std::string own_chat_template(const Json& config, std::string_view name) {
  if (!has_field(config, "chat_template")) return "";
  if (!config.at("chat_template").is_array())
    return name == "default" ? text_field(config, "chat_template", max_template_bytes) : "";
  for (const Json& entry : array_field(config, "chat_template", 64)) {
    if (text_field(entry, "name") == name) return text_field(entry, "template", max_template_bytes);
  }
  return "";
}

std::string chosen_source(std::string_view name, const FramingTokens& tokens, const AddedTokens& added) {
  BuiltInTemplate chosen = chosen_chat_template(name, !tokens.eos.empty());
  for (const std::string& marker : chosen.turn_tokens) {
    if (!added_token_id(added, marker)) {
      fail("It lacks the token {}, which the chat template {} needs. The template plain suits any tokenizer.", marker,
           name);
    }
  }
  return std::move(chosen.source);
}

// Builds tokenizer_config.json. The class PreTrainedTokenizerFast makes transformers use tokenizer.json unchanged.
Json config_to_save(const Json& read, const AddedTokens& added, const FramingTokens& tokens) {
  Json config = {{"tokenizer_class", "PreTrainedTokenizerFast"},
                 {"model_input_names", {"input_ids", "attention_mask"}},
                 {"clean_up_tokenization_spaces", false}};
  if (has_field(read, "model_max_length")) config["model_max_length"] = read.at("model_max_length");
  if (!tokens.start.empty()) config["add_bos_token"] = true;
  if (!tokens.bos.empty()) config["bos_token"] = tokens.bos;
  if (!tokens.eos.empty()) config["eos_token"] = tokens.eos;
  for (const char* key : {"unk_token", "pad_token", "sep_token", "cls_token", "mask_token"}) {
    if (added_token_id(added, named_token(read, key))) config[key] = named_token(read, key);
  }
  for (const char* key : {"additional_special_tokens", "extra_special_tokens", "padding_side"}) {
    if (has_field(read, key)) config[key] = read.at(key);
  }
  return config;
}

std::vector<uint32_t> ids_among(const AddedTokens& added, const std::vector<std::string>& texts) {
  std::vector<uint32_t> ids;
  for (const std::string& text : texts) {
    const std::optional<uint32_t> id = added_token_id(added, text);
    if (id && std::ranges::count(ids, *id) == 0) ids.push_back(*id);
  }
  return ids;
}

// An id that is no added token is a default of transformers, and gives way to the token that the tokenizer names.
Json checked_generation_settings(Json settings, const AddedTokens& added, const FramingTokens& tokens) {
  for (const auto& [key, token] : {std::pair("bos_token_id", tokens.bos), std::pair("pad_token_id", tokens.padding)}) {
    if (settings.contains(key) && added_token_text(added, settings.at(key).get<int64_t>()).empty()) settings.erase(key);
    if (const std::optional<uint32_t> id = added_token_id(added, token); id && !settings.contains(key))
      settings[key] = *id;
  }
  return settings;
}

std::shared_ptr<const Tokenizer::Parts> parts_of(TokenizerFiles files, std::string_view chosen) {
  TokenizerDefinition definition = read_definition(parse_json_object(files.tokenizer, tokenizer_file), files.config);
  const AddedTokens& added = definition.added;
  const FramingTokens tokens = framing_tokens(definition, files);
  const std::string own = chosen.empty() ? own_chat_template(files.config, "default") : "";
  ChatTemplate chat(own.empty() ? chosen_source(chosen.empty() ? "plain" : chosen, tokens, added) : own, tokens);
  std::optional<ChatTemplate> tool_chat;
  if (const std::string source = own_chat_template(files.config, "tool_use"); chosen.empty() && !source.empty())
    tool_chat.emplace(source, tokens);

  std::vector<std::string> end_texts = tokens.stops;
  end_texts.insert(end_texts.begin() + 1, chat.end_of_turn());
  std::vector<uint32_t> stops = ids_among(added, end_texts);

  // Some tokenizers do not mark the tokens that delimit turns as special, so those are reserved here too.
  std::vector<std::string> framing = chat.turn_tokens();
  framing.insert(framing.end(), {tokens.bos, tokens.eos});
  std::vector<uint32_t> reserved = ids_among(added, framing);
  for (const AddedToken& token : added) {
    if (token.special) reserved.push_back(token.id);
  }

  Json config = config_to_save(files.config, added, tokens);
  if (stops.size() > 1) config["lullwork"]["stop_tokens"] = stops;
  if (const Json generation = checked_generation_settings(files.generation, added, tokens); !generation.empty())
    config["lullwork"]["generation"] = generation;
  if (config.contains("lullwork")) config["lullwork"]["version"] = extension_version;
  const bool bare_bytes =
      added.empty() && definition.model.merges.empty() && own.empty() && (chosen.empty() || chosen == "plain");
  if (!bare_bytes) config["chat_template"] = chat.source();
  if (tool_chat) {
    config["chat_template"] = {{{"name", "default"}, {"template", chat.source()}},
                               {{"name", "tool_use"}, {"template", tool_chat->source()}}};
  }

  const std::optional<uint32_t> start = added_token_id(added, tokens.start);
  const std::optional<uint32_t> end = added_token_id(added, tokens.eos);
  TokenEncoder encoder(definition, std::move(reserved));
  return std::make_shared<const Tokenizer::Parts>(
      Tokenizer::Parts{std::move(definition), std::move(encoder), start, end, std::move(stops), std::move(chat),
                       std::move(tool_chat), std::move(files.tokenizer), to_text(config, 2)});
}

}  // namespace

std::shared_ptr<const Tokenizer::Parts> byte_tokenizer_parts() {
  return parts_of({to_text(byte_tokenizer_json())}, "");
}

std::shared_ptr<const Tokenizer::Parts> read_tokenizer_folder(const Path& folder, std::string_view chat_template) {
  return parts_of(read_files(folder), chat_template);
}

void write_tokenizer_folder(const Tokenizer::Parts& parts, const Path& folder) {
  Json file = parse_json_object(parts.file_text, tokenizer_file);
  file.erase("truncation");
  file.erase("padding");
  file["added_tokens"] = added_tokens_json(parts.definition.added);
  write_file_durably(folder / tokenizer_file, to_text(file, 2) + "\n");
  write_file_durably(folder / config_file, parts.config_text + "\n");
}

}  // namespace lullwork
