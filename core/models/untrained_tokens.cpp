#include "core/models/untrained_tokens.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/base/json.h"
#include "core/tokenizer/characters.h"

namespace lullwork {
namespace {

// Two rows count as one if their distance is below this fraction of a row's norm. The row of <|im_end|> lies 1.4% from
// a spare row in SmolLM2-135M, which was never trained on it, and 14% from the nearest in SmolLM2-135M-Instruct.
constexpr double shared_row_distance = 0.05;
constexpr std::string_view withdrawn_prefix = "<|untrained_";

using Entries = std::vector<TokenizerTables::Entry>;

// Holds the head's rows for added tokens, and for ids that no token has.
class SpareRows {
 public:
  SpareRows(const Entries& entries, const StoredTensor& head) {
    const Shape row_shape = {1, head.shape.at(1)};
    const int64_t row_bytes = stored_bytes(head.type, row_shape);
    for (int64_t id = 0; id < head.shape[0]; ++id) {
      if (id < std::ssize(entries) && !entries[id].added && !entries[id].spelling.empty()) continue;
      rows_[id] = StoredTensor{head.type, row_shape, head.bytes.substr(id * row_bytes, row_bytes)}.decoded().values;
    }
  }

  bool is_shared(int64_t id) const {
    const auto own = rows_.find(id);
    if (own == rows_.end()) return false;
    double limit = 0;
    for (const double value : own->second) limit += value * value * shared_row_distance * shared_row_distance;
    return std::ranges::any_of(rows_, [&](const auto& other) {
      double squares = 0;
      for (size_t i = 0; i < own->second.size() && squares <= limit; ++i) {
        const double difference = own->second[i] - other.second[i];
        squares += difference * difference;
      }
      return other.first != id && squares <= limit;
    });
  }

 private:
  std::map<int64_t, std::vector<float>> rows_;
};

// The model's own end tokens come first, since other programs stop at those without being told.
std::optional<uint32_t> trained_end_token(const Tokenizer& tokenizer, const Entries& entries, const SpareRows& rows) {
  std::vector<uint32_t> candidates = tokenizer.stop_tokens();
  for (uint32_t id = 0; id < entries.size(); ++id) {
    const TokenizerTables::Entry& entry = entries[id];
    if (entry.added && (entry.spelling == "<|endoftext|>" || entry.spelling == "<|end_of_text|>"))
      candidates.push_back(id);
  }
  const auto found = std::ranges::find_if(candidates, [&](uint32_t id) { return !rows.is_shared(id); });
  return found == candidates.end() ? std::nullopt : std::optional(*found);
}

// Gives new spellings to the untrained tokens that text can spell, and returns their old ones. A token that the
// vocabulary of the merges holds too is left alone.
std::vector<std::string> withdraw_untrained(Json& tokenizer_file, const SpareRows& rows) {
  std::vector<std::string> withdrawn;
  const Json& vocabulary = tokenizer_file.at("model").at("vocab");
  for (Json& token : tokenizer_file.at("added_tokens")) {
    const std::string spelling = text_field(token, "content");
    const int64_t id = integer_field(token, "id");
    if (bool_field(token, "special") || vocabulary.contains(spelling) || !rows.is_shared(id)) continue;
    token["content"] = formatted("{}{}|>", withdrawn_prefix, id);
    token["special"] = true;
    withdrawn.push_back(printable(spelling));
  }
  return withdrawn;
}

void edit_json_file(const Path& file, const std::function<void(Json&)>& edit) {
  Json json = parse_json_object(read_file(file), file.filename().string());
  edit(json);
  write_file(file, to_text(json));
}

}  // namespace

AdjustedTokenizer without_untrained_tokens(const Tokenizer& tokenizer, const StoredTensor& head, bool head_is_frozen) {
  const Entries entries = tokenizer.tables().entries;
  const SpareRows rows(entries, head);
  const std::optional<uint32_t> ending = tokenizer.end_of_turn_token();
  if (!ending || !rows.is_shared(*ending)) return {tokenizer, ""};
  const std::string& untrained = entries.at(*ending).spelling;
  const std::optional<uint32_t> end = trained_end_token(tokenizer, entries, rows);
  if (!end) {
    if (!head_is_frozen) return {tokenizer, ""};
    fail(
        "The model was never trained on {} or any other end token, and an adapter cannot teach it one, so its answers "
        "would not stop. Train all its weights with --method average, or choose another model.",
        printable(untrained));
  }
  const std::string& trained = entries.at(*end).spelling;
  std::string note = formatted("The model was never trained on {}, so its chat template now has {} in that place.",
                               printable(untrained), printable(trained));

  const ScratchFolder folder;
  tokenizer.save(folder.path());
  edit_json_file(folder.path() / "tokenizer_config.json", [&](Json& config) {
    config["eos_token"] = trained;
    config["chat_template"] = with_all_replaced(tokenizer.chat_template_source(), untrained, trained);
  });
  if (head_is_frozen) {
    edit_json_file(folder.path() / "tokenizer.json", [&](Json& file) {
      if (const std::vector<std::string> withdrawn = withdraw_untrained(file, rows); !withdrawn.empty())
        note += formatted(" These are untrained too, and are written as ordinary text: {}.", joined(withdrawn, " "));
    });
  }
  return {Tokenizer::from_folder(folder.path()), note};
}

bool is_withdrawn_spelling(std::string_view spelling) { return spelling.starts_with(withdrawn_prefix); }

}  // namespace lullwork
