#include "core/tokenizer/chat/answer_spans.h"

#include <algorithm>
#include <map>
#include <utility>

namespace lullwork::chat {
namespace {

// Says where one answer's own bytes lie among those of the other messages.
struct AnswerPlace {
  size_t message = 0;
  // Only markup lies between this offset and the answer's first byte.
  size_t previous_end = 0;
  size_t first = 0;
  // This follows the answer's last byte that is not a repeated label.
  size_t last_end = 0;
  // The next message's first byte is here.
  size_t limit = 0;
};

std::vector<AnswerPlace> answer_places(const jinja::TaggedText& text, const Conversation& conversation) {
  std::vector<AnswerPlace> places;
  size_t start = 0;
  size_t previous_end = 0;
  bool is_open = false;
  for (const auto& [end, tag] : text.runs()) {
    const size_t first = std::exchange(start, end);
    if (is_markup(tag)) continue;
    const size_t message = message_of(tag);
    if (is_open && message != places.back().message) {
      places.back().limit = first;
      is_open = false;
    }
    if (is_open && part_of(tag) != Part::label) places.back().last_end = end;
    const bool is_new = message < conversation.size() && (places.empty() || message > places.back().message);
    if (is_new && conversation[message].is_answer()) {
      places.push_back({message, previous_end, first, end, text.size()});
      is_open = true;
    }
    previous_end = end;
  }
  return places;
}

// Two tags such as <think> and <tool_call> begin alike, but the prompt then holds no part of the answer's.
size_t shared_markup_bytes(std::string_view prompt, std::string_view gap) {
  const size_t shared = std::ranges::mismatch(prompt, gap).in1 - prompt.begin();
  if (shared == prompt.size() || shared == gap.size()) return shared;
  const size_t bracket = prompt.substr(0, shared).find_last_of("<>\n");
  return bracket != std::string_view::npos && prompt[bracket] == '<' ? bracket : shared;
}

size_t answer_end(const jinja::TaggedText& text, const AnswerPlace& place,
                  const std::vector<std::string>& end_markers) {
  const std::string_view rest = std::string_view(text.bytes()).substr(0, place.limit);
  size_t end = SIZE_MAX;
  for (const std::string& marker : end_markers) {
    size_t found = rest.find(marker, place.last_end);
    while (found != std::string_view::npos && !is_markup(text.tag_at(found))) found = rest.find(marker, found + 1);
    if (found != std::string_view::npos) end = std::min(end, found + marker.size());
  }
  return std::min(end, place.limit);
}

}  // namespace

std::string_view trailing_markup(const jinja::TaggedText& text) {
  const auto last =
      std::find_if(text.runs().rbegin(), text.runs().rend(), [](const auto& run) { return !is_markup(run.tag); });
  return std::string_view(text.bytes()).substr(last == text.runs().rend() ? 0 : last->end);
}

std::vector<Span> generation_spans(const jinja::TaggedText& text, const Conversation& conversation) {
  std::vector<Span> spans;
  // A block without a message, such as a lone end token, is scored if the block before it is.
  bool is_scored = true;
  Span block;
  size_t start = 0;
  for (const auto& [end, tag] : text.runs()) {
    const size_t first = std::exchange(start, end);
    if ((tag & jinja::generation_bit) == 0) continue;
    if (first != block.end) {
      if (is_scored) spans.push_back(block);
      block.start = first;
    }
    block.end = end;
    if (const size_t message = message_of(tag); message < conversation.size()) is_scored = conversation[message].scored;
  }
  if (is_scored) spans.push_back(block);
  return spans;
}

std::vector<Span> inferred_spans(const jinja::TaggedText& text, const Conversation& conversation,
                                 const std::vector<std::string>& end_markers,
                                 const std::function<std::string(size_t message)>& markup_after_prompt) {
  std::vector<Span> spans;
  // Most answers follow the same markup, so a long conversation is not rendered again for each.
  std::map<std::string_view, size_t> prompt_bytes_in_gap;
  for (const AnswerPlace& place : answer_places(text, conversation)) {
    if (!conversation[place.message].scored) continue;
    const std::string_view gap =
        std::string_view(text.bytes()).substr(place.previous_end, place.first - place.previous_end);
    const auto [known, is_new] = prompt_bytes_in_gap.try_emplace(gap, gap.size());
    if (is_new && place.message > 0) known->second = shared_markup_bytes(markup_after_prompt(place.message), gap);
    spans.push_back({place.previous_end + known->second, answer_end(text, place, end_markers)});
  }
  return spans;
}

}  // namespace lullwork::chat
