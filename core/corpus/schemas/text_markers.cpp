#include "core/corpus/schemas/text_markers.h"

#include <algorithm>
#include <array>

#include "core/corpus/formats/read_errors.h"
#include "core/corpus/schemas/conversations.h"
#include "core/corpus/schemas/keys.h"

namespace lullwork::formats {
namespace {

constexpr auto end_markers = std::to_array<std::string_view>({"<|endoftext|>", "<|end_of_text|>"});
constexpr auto start_markers = std::to_array<std::string_view>({"<|startoftext|>", "<|begin_of_text|>", "<bos>"});

struct ChatMarkup {
  std::string_view opening;
  std::string_view after_role;
  std::string_view closing;
};

constexpr auto chat_markups = std::to_array<ChatMarkup>({{"<|im_start|>", "\n", "<|im_end|>"},
                                                         {"<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>"},
                                                         {"<start_of_turn>", "\n", "<end_of_turn>"}});

std::string_view skip_leading(std::string_view text, std::string_view unwanted = " \t\n") {
  return text.substr(std::min(text.size(), text.find_first_not_of(unwanted)));
}

const ChatMarkup* markup_opening(std::string_view text) {
  const auto found =
      std::ranges::find_if(chat_markups, [&](const ChatMarkup& markup) { return text.starts_with(markup.opening); });
  return found == chat_markups.end() ? nullptr : &*found;
}

std::string_view from_first_turn(std::string_view text) { return skip_leading(without_start_marker(text)); }

// Removes the lines with dates from a system prompt, because Llama 3.1's template writes them itself.
std::string_view without_dates(std::string_view system) {
  if (!system.starts_with("Cutting Knowledge Date: ")) return system;
  return skip_leading(system.substr(std::min(system.size(), system.find("\n\n"))));
}

// Parses the first turn, and removes it from the text.
Message take_turn(std::string_view& text, const ChatMarkup& markup) {
  const std::string_view whole = text;
  text.remove_prefix(markup.opening.size());
  const size_t role_end = std::min(text.size(), text.find(markup.after_role));
  Message message{role_named(text.substr(0, role_end))};
  text.remove_prefix(std::min(text.size(), role_end + markup.after_role.size()));
  std::string_view content = text.substr(0, text.find(markup.closing));
  if (content.find(markup.opening) != std::string_view::npos)
    throw UnusableRecord("chat markers out of place", excerpt(whole));
  text = skip_leading(text.substr(std::min(text.size(), content.size() + markup.closing.size())));
  content = trimmed(content, "\n");
  message.content = message.role == "system" ? without_dates(content) : content;
  return message;
}

}  // namespace

EndMarker find_end_marker(std::string_view text) {
  const auto is_quote = [&](size_t pos) {
    return pos < text.size() && std::string_view("`'\"").find(text[pos]) != std::string_view::npos;
  };
  for (size_t pos = text.find("<|end"); pos != std::string_view::npos; pos = text.find("<|end", pos + 1)) {
    for (const std::string_view marker : end_markers) {
      if (!text.substr(pos).starts_with(marker)) continue;
      // Dialogue can end one story and open the next, so a marker counts as quoted only if a space or an opening
      // bracket, = or : precedes the first quote.
      const bool quoted = pos > 0 && is_quote(pos - 1) && is_quote(pos + marker.size()) &&
                          (pos == 1 || std::string_view(" \t\n([{=:").find(text[pos - 2]) != std::string_view::npos);
      if (!quoted) return {pos, marker.size()};
    }
  }
  return {};
}

std::string_view without_start_marker(std::string_view text) {
  const std::string_view start = skip_leading(text);
  for (const std::string_view marker : start_markers) {
    if (start.starts_with(marker)) return skip_leading(start.substr(marker.size()), "\n");
  }
  return text;
}

std::string_view without_end_markers(std::string_view text) {
  for (bool found = true; found;) {
    found = false;
    const std::string_view end = text.substr(0, text.find_last_not_of(" \t\n") + 1);
    for (const std::string_view marker :
         {end_markers[0], end_markers[1], chat_markups[0].closing, chat_markups[1].closing, chat_markups[2].closing}) {
      if (!end.ends_with(marker)) continue;
      text = end.substr(0, end.size() - marker.size());
      found = true;
    }
  }
  return text;
}

bool opens_with_turn(std::string_view text) { return markup_opening(from_first_turn(text)) != nullptr; }

size_t measure_conversation(std::string_view text) {
  const std::string_view turns = from_first_turn(text);
  const ChatMarkup* const markup = markup_opening(turns);
  if (markup == nullptr) return text.size();
  // A system turn, a start marker or a blank line after an answer begins the next conversation.
  bool blank_before = false;
  for (size_t start = text.size() - turns.size();;) {
    const size_t closing = text.find(markup->closing, start);
    if (closing == std::string_view::npos) return text.size();
    const size_t end = closing + markup->closing.size();
    const std::string_view next = skip_leading(text.substr(end));
    const auto role_of = [&](std::string_view turn) {
      const std::string_view header = turn.substr(std::min(turn.size(), markup->opening.size()), 64);
      return canonical_role(header.substr(0, header.find(markup->after_role)));
    };
    const bool blank_after = text.substr(end, text.size() - end - next.size()).find("\n\n") != std::string_view::npos;
    const bool starts_conversation = (blank_after && !blank_before) || role_of(next) == "system";
    if (without_start_marker(next).size() < next.size() ||
        (starts_conversation && role_of(text.substr(start)) == "assistant")) {
      return text.size() - next.size();
    }
    blank_before = blank_after;
    start = text.size() - next.size();
  }
}

Conversation parse_dialogue(std::string_view text) {
  constexpr std::array<std::string_view, 2> labels = {"\n\nHuman:", "\n\nAssistant:"};
  const std::string whole = "\n\n" + std::string(trimmed(text));
  Conversation messages;
  if (!whole.starts_with(labels[0]) || whole.find(labels[1]) == std::string::npos) return messages;
  for (std::string_view rest = whole; !rest.empty();) {
    const size_t speaker = messages.size() % 2;
    rest.remove_prefix(labels.at(speaker).size());
    const std::string_view turn = rest.substr(0, rest.find(labels.at(1 - speaker)));
    messages.push_back({speaker == 0 ? "user" : "assistant", std::string(trimmed(turn))});
    rest.remove_prefix(turn.size());
  }
  return messages;
}

Conversation parse_turns(std::string_view text) {
  Conversation messages;
  for (text = from_first_turn(text); !text.empty();) {
    const ChatMarkup* const markup = markup_opening(text);
    if (markup == nullptr) throw UnusableRecord("chat markers out of place", excerpt(text));
    messages.push_back(take_turn(text, *markup));
  }
  if (!messages.empty() && messages.back().role == "assistant" && is_blank(messages.back().content)) {
    messages.pop_back();
  }
  return messages;
}

}  // namespace lullwork::formats
