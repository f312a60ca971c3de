#include "core/models/export/gguf_tokenizer.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "core/base/error.h"
#include "core/tokenizer/characters.h"

namespace lullwork {
namespace {

enum class TokenType : uint8_t { normal = 1, unknown = 2, control = 3, user_defined = 4, unused = 5, byte = 6 };

std::string pre_tokenizer(const TokenizerTables& tables) {
  // Without merges, every pre-tokenizer gives the same tokens. With this one, llama.cpp also leaves spaces as they are.
  if (tables.pre_tokenizer == "none" && tables.merges.empty()) return "smollm";
  if (tables.pre_tokenizer != "none" && tables.pre_tokenizer != "other") return tables.pre_tokenizer;
  fail(
      "llama.cpp would split text differently from this model's tokenizer, whose pre_tokenizer is none of GPT-2's, "
      "SmolLM's, Llama 3's, Qwen2's, GPT-4o's and Tekken's. Export it with --format hf.");
}

TokenType type_of(const TokenizerTables::Entry& entry, const TokenizerTables& tables, size_t id) {
  if (tables.byte_fallback && fallback_byte(entry.spelling)) return TokenType::byte;
  if (tables.byte_fallback && tables.unknown == id) return TokenType::unknown;
  if (entry.spelling.empty()) return TokenType::unused;
  if (entry.special) return TokenType::control;
  return entry.added ? TokenType::user_defined : TokenType::normal;
}

// llama.cpp takes the embedding's size from this list, and aborts if two spellings are equal.
void add_tokens(GgufFile& file, const TokenizerTables& tables, int64_t vocabulary) {
  std::vector<TokenizerTables::Entry> entries = tables.entries;
  entries.resize(vocabulary);
  std::set<std::string_view> taken;
  for (const TokenizerTables::Entry& entry : entries) {
    if (entry.spelling.empty() || taken.insert(entry.spelling).second) continue;
    fail("Two tokens are spelt \"{}\", which llama.cpp cannot load. Export the model with --format hf.",
         printable(entry.spelling));
  }
  std::vector<std::string> spellings;
  std::vector<int32_t> types;
  for (const TokenizerTables::Entry& entry : entries) {
    std::string spelling = entry.spelling;
    if (spelling.empty()) {
      spelling = formatted("[PAD{}]", spellings.size());
      while (taken.contains(spelling)) spelling += '_';
    }
    spellings.push_back(std::move(spelling));
    types.push_back(static_cast<int32_t>(type_of(entry, tables, types.size())));
  }
  file.add_texts("tokenizer.ggml.tokens", spellings);
  file.add_integers("tokenizer.ggml.token_type", types);
}

// For SentencePiece, llama.cpp has no merges. It joins the pair whose result has the highest score, so a token's score
// is minus the rank of the first merge that makes it.
std::vector<float> scores_from_merges(const TokenizerTables& tables, int64_t vocabulary) {
  std::map<std::string, size_t> ranks;
  for (size_t rank = 0; rank < tables.merges.size(); ++rank)
    ranks.try_emplace(with_all_replaced(tables.merges[rank], " ", ""), rank);
  std::vector<float> scores(vocabulary, -static_cast<float>(tables.merges.size()));
  for (size_t id = 0; id < tables.entries.size(); ++id) {
    if (const auto found = ranks.find(tables.entries[id].spelling); found != ranks.end())
      scores[id] = -static_cast<float>(found->second);
  }
  return scores;
}

// Without an end token, llama.cpp stops at token 11. The byte 0xFF serves as one instead, since no UTF-8 text holds it.
uint32_t end_token_or_substitute(const Tokenizer& tokenizer, const TokenizerTables& tables) {
  if (const auto end = tokenizer.end_token()) return *end;
  const auto found = std::ranges::find(tables.entries, "\xC3\xBF", &TokenizerTables::Entry::spelling);
  if (found == tables.entries.end()) {
    fail("llama.cpp needs an end token, and this model's tokenizer has none. Export it with --format hf.");
  }
  return static_cast<uint32_t>(found - tables.entries.begin());
}

void add_special_ids(GgufFile& file, const Tokenizer& tokenizer, uint32_t end) {
  const Json settings = tokenizer.generation_settings();
  file.add_count("tokenizer.ggml.bos_token_id", tokenizer.start_token().value_or(settings.value("bos_token_id", end)));
  if (settings.contains("pad_token_id"))
    file.add_count("tokenizer.ggml.padding_token_id", settings.at("pad_token_id").get<int64_t>());
  file.add_count("tokenizer.ggml.eos_token_id", end);
  file.add_bool("tokenizer.ggml.add_bos_token", tokenizer.start_token().has_value());
  file.add_bool("tokenizer.ggml.add_eos_token", false);
  // The format has room for two more tokens that end an answer.
  std::vector<uint32_t> stops = tokenizer.stop_tokens();
  std::erase(stops, end);
  std::ranges::stable_partition(stops, [&](uint32_t id) { return id != tokenizer.end_of_turn_token(); });
  if (!stops.empty()) file.add_count("tokenizer.ggml.eot_token_id", stops.back());
  if (stops.size() > 1) file.add_count("tokenizer.ggml.eom_token_id", stops.front());
}

}  // namespace

void add_tokenizer(GgufFile& file, const Tokenizer& tokenizer, int64_t vocabulary) {
  const TokenizerTables tables = tokenizer.tables();
  if (std::ssize(tables.entries) > vocabulary) {
    fail("The tokenizer has {} tokens, and the model only {}.", tables.entries.size(), vocabulary);
  }
  // llama.cpp uses these names for every SentencePiece tokenizer, and for every byte-level one.
  file.add_text("tokenizer.ggml.model", tables.byte_fallback ? "llama" : "gpt2");
  file.add_text("tokenizer.ggml.pre", tables.byte_fallback ? "default" : pre_tokenizer(tables));
  add_tokens(file, tables, vocabulary);
  if (tables.byte_fallback) {
    file.add_floats("tokenizer.ggml.scores", scores_from_merges(tables, vocabulary));
    file.add_bool("tokenizer.ggml.add_space_prefix", tables.adds_leading_space);
    if (tables.unknown) file.add_count("tokenizer.ggml.unknown_token_id", *tables.unknown);
  } else {
    file.add_texts("tokenizer.ggml.merges", tables.merges);
  }
  add_special_ids(file, tokenizer, end_token_or_substitute(tokenizer, tables));
  const std::string chat_template = tokenizer.chat_template_source();
  if (!chat_template.empty()) file.add_text("tokenizer.chat_template", chat_template);
}

}  // namespace lullwork
