#include "core/corpus/schemas/multiple_choice.h"

#include <algorithm>

#include "core/base/text/parsing.h"
#include "core/corpus/formats/read_errors.h"
#include "core/corpus/schemas/conversations.h"

namespace lullwork::formats {
namespace {

std::vector<std::string> take_texts(Value& list) {
  std::vector<std::string> texts;
  texts.reserve(list.items.size());
  for (Value& item : list.items) texts.push_back(take_text(item));
  return texts;
}

std::vector<std::string> take_member_texts(Value& object, std::string_view key) {
  const auto found = std::ranges::find(object.keys, key);
  return found == object.keys.end() ? std::vector<std::string>()
                                    : take_texts(object.items[found - object.keys.begin()]);
}

// A text such as "2" or "A" could name one choice by its position and another by its content, and is then refused.
size_t index_of_answer(const std::string& answer, bool is_number, const std::vector<std::string>& choices,
                       const std::vector<std::string>& labels) {
  const auto position_in = [&](const std::vector<std::string>& texts) {
    return static_cast<size_t>(std::ranges::find(texts, answer) - texts.begin());
  };
  if (position_in(labels) < labels.size()) return position_in(labels);
  auto by_position = static_cast<size_t>(parse_integer(answer).value_or(-1));
  if (answer.size() == 1 && answer[0] >= 'A' && answer[0] <= 'Z') by_position = answer[0] - 'A';
  const size_t by_text = is_number ? choices.size() : position_in(choices);
  if (by_position < choices.size() && by_text < choices.size() && by_position != by_text)
    throw UnusableRecord("answer that could mean two choices",
                         formatted("{} is both a position and the text of another choice", excerpt(answer)));
  return std::min(by_position, by_text);
}

}  // namespace

Record multiple_choice(std::string stem, Value& choices, Value& answer) {
  Record record{.text = std::move(stem)};
  const std::vector<std::string> labels = take_member_texts(choices, "label");
  record.choices = choices.kind == Value::Kind::object ? take_member_texts(choices, "text") : take_texts(choices);
  choices = {};
  if (record.choices.size() < 2) throw UnusableRecord("fewer than two choices");
  if (std::ranges::any_of(record.choices, [](const std::string& choice) { return is_blank(choice); }))
    throw UnusableRecord("empty choice");
  const bool is_number = answer.kind == Value::Kind::number;
  const std::string given(trimmed(take_text(answer)));
  record.correct_choice = index_of_answer(given, is_number, record.choices, labels);
  if (record.correct_choice >= record.choices.size())
    throw UnusableRecord("answer that is none of the choices",
                         formatted("{}, with {} choices that count from 0", excerpt(given), record.choices.size()));
  return record;
}

}  // namespace lullwork::formats
