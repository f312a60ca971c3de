#include "core/tokenizer/added_token_finder.h"

#include "core/tokenizer/characters.h"

namespace lullwork {

void AddedTokenFinder::add(const AddedToken& token) {
  first_bytes_[static_cast<uint8_t>(token.text[0])] = true;
  size_t node = 0;
  for (const char byte : token.text) {
    node = edges_.try_emplace(node << 8 | static_cast<uint8_t>(byte), edges_.size() + 1).first->second;
  }
  token_at_node_.try_emplace(node, token);
}

AddedTokenFinder::Match AddedTokenFinder::longest_at(std::string_view text, size_t start) const {
  Match found;
  size_t node = 0;
  for (size_t i = start; i < text.size(); ++i) {
    const auto edge = edges_.find(node << 8 | static_cast<uint8_t>(text[i]));
    if (edge == edges_.end()) break;
    node = edge->second;
    const auto terminal = token_at_node_.find(node);
    if (terminal != token_at_node_.end()) found = {&terminal->second, start, i + 1};
  }
  return found;
}

AddedTokenFinder::Match AddedTokenFinder::find(std::string_view text, size_t from) const {
  if (edges_.empty()) return {};
  for (size_t i = from; i < text.size(); ++i) {
    if (!first_bytes_[static_cast<uint8_t>(text[i])]) continue;
    const Match found = longest_at(text, i);
    if (found.token == nullptr) continue;
    const bool within_word = is_word_character(last_character(text.substr(0, i)).code) ||
                             is_word_character(first_character(text.substr(found.end)).code);
    if (!found.token->single_word || !within_word) return found;
    i = found.end - 1;
  }
  return {};
}

}  // namespace lullwork
