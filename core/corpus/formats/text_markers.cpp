#include "core/corpus/formats/text_markers.h"

#include <algorithm>
#include <array>

#include "core/corpus/formats/conversations.h"
#include "core/corpus/formats/keys.h"
#include "core/corpus/formats/problems.h"

namespace lullwork::formats {
namespace {

constexpr size_t npos = std::string_view::npos;
constexpr auto end_markers = std::to_array<std::string_view>({"<|endoftext|>", "<|end_of_text|>"});
constexpr auto start_markers = std::to_array<std::string_view>({"<|startoftext|>", "<|begin_of_text|>", "<bos>"});

struct Markup {
  std::string_view opening;
  std::string_view after_role;
  std::string_view closing;
};

constexpr auto markups = std::to_array<Markup>({{"<|im_start|>", "\n", "<|im_end|>"},
                                                {"<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>"},
                                                {"<start_of_turn>", "\n", "<end_of_turn>"}});

std::string_view without_leading(std::string_view text, std::string_view unwanted = " \t\n") {
  return text.substr(std::min(text.size(), text.find_first_not_of(unwanted)));
}

const Markup* markup_opening(std::string_view text) {
  const auto found =
      std::ranges::find_if(markups, [&](const Markup& markup) { return text.starts_with(markup.opening); });
  return found == markups.end() ? nullptr : &*found;
}

std::string_view from_first_turn(std::string_view text) { return without_leading(without_start_marker(text)); }

// Llama 3.1's template writes these lines itself.
std::string_view without_dates(std::string_view system) {
  if (!system.starts_with("Cutting Knowledge Date: ")) return system;
  return without_leading(system.substr(std::min(system.size(), system.find("\n\n"))));
}

// Takes the turn that opens the text off it.
Message take_turn(std::string_view& text, const Markup& markup) {
  const std::string_view whole = text;
  text.remove_prefix(markup.opening.size());
  const size_t role_end = std::min(text.size(), text.find(markup.after_role));
  Message message{role_named(text.substr(0, role_end))};
  text.remove_prefix(std::min(text.size(), role_end + markup.after_role.size()));
  std::string_view content = text.substr(0, text.find(markup.closing));
  if (content.find(markup.opening) != npos) throw Unusable("chat markers out of place", excerpt(whole));
  text = without_leading(text.substr(std::min(text.size(), content.size() + markup.closing.size())));
  content = trimmed(content, "\n");
  message.content = message.role == "system" ? without_dates(content) : content;
  return message;
}

}  // namespace

EndMarker find_end_marker(std::string_view text) {
  const auto is_quote = [&](size_t at) { return at < text.size() && std::string_view("`'\"").find(text[at]) != npos; };
  for (size_t at = text.find("<|end"); at != npos; at = text.find("<|end", at + 1)) {
    for (const std::string_view marker : end_markers) {
      if (!text.substr(at).starts_with(marker)) continue;
      // Dialogue can end one story and open the next, so the quotes must themselves stand after a gap.
      const bool quoted = at > 0 && is_quote(at - 1) && is_quote(at + marker.size()) &&
                          (at == 1 || std::string_view(" \t\n([{=:").find(text[at - 2]) != npos);
      if (!quoted) return {at, marker.size()};
    }
  }
  return {};
}

std::string_view without_start_marker(std::string_view text) {
  const std::string_view start = without_leading(text);
  for (const std::string_view marker : start_markers) {
    if (start.starts_with(marker)) return without_leading(start.substr(marker.size()), "\n");
  }
  return text;
}

std::string_view without_end_markers(std::string_view text) {
  for (bool found = true; found;) {
    found = false;
    const std::string_view end = text.substr(0, text.find_last_not_of(" \t\n") + 1);
    for (const std::string_view marker :
         {end_markers[0], end_markers[1], markups[0].closing, markups[1].closing, markups[2].closing}) {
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
  const Markup* const markup = markup_opening(turns);
  if (markup == nullptr) return text.size();
  // A system turn, a start marker or a blank line after an answer begins the next conversation.
  bool blank_before = false;
  for (size_t start = text.size() - turns.size();;) {
    const size_t closing = text.find(markup->closing, start);
    if (closing == npos) return text.size();
    const size_t end = closing + markup->closing.size();
    const std::string_view next = without_leading(text.substr(end));
    const auto role_of = [&](std::string_view turn) {
      const std::string_view header = turn.substr(std::min(turn.size(), markup->opening.size()), 64);
      return plain_role(header.substr(0, header.find(markup->after_role)));
    };
    const bool blank_after = text.substr(end, text.size() - end - next.size()).find("\n\n") != npos;
    const bool opens_anew = (blank_after && !blank_before) || role_of(next) == "system";
    if (without_start_marker(next).size() < next.size() || (opens_anew && role_of(text.substr(start)) == "assistant")) {
      return text.size() - next.size();
    }
    blank_before = blank_after;
    start = text.size() - next.size();
  }
}

Conversation parse_turns(std::string_view text) {
  Conversation messages;
  for (text = from_first_turn(text); !text.empty();) {
    const Markup* const markup = markup_opening(text);
    if (markup == nullptr) throw Unusable("chat markers out of place", excerpt(text));
    messages.push_back(take_turn(text, *markup));
  }
  if (!messages.empty() && messages.back().role == "assistant" && is_blank(messages.back().content)) {
    messages.pop_back();
  }
  return messages;
}

}  // namespace lullwork::formats
