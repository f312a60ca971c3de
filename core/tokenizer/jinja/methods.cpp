#include "core/tokenizer/jinja/methods.h"

#include <utf8proc.h>

#include <algorithm>
#include <map>

#include "core/tokenizer/characters.h"
#include "core/tokenizer/jinja/lexer.h"
#include "core/tokenizer/jinja/printing.h"

namespace lullwork::jinja {
namespace {

template <bool Left, bool Right>
Value strip(const TaggedText& text, const Arguments& arguments) {
  const Value letters = arguments.get(0, "chars", nullptr);
  std::string_view rest = text.bytes();
  const auto is_unwanted = [&](Character character, size_t start) {
    spend(1);
    if (letters.is_none()) return is_python_space(character.code);
    return letters.required_text().find(rest.substr(start, character.length)) != std::string::npos;
  };
  while (Left && !rest.empty() && is_unwanted(first_character(rest), 0))
    rest.remove_prefix(first_character(rest).length);
  while (Right && !rest.empty() && is_unwanted(last_character(rest), rest.size() - last_character(rest).length))
    rest.remove_suffix(last_character(rest).length);
  return text.part(rest);
}

template <bool AtStart>
Value has_affix(const TaggedText& text, const Arguments& arguments) {
  if (arguments.positional.size() != 1)
    fail<TemplateError>("Lullwork supports startswith and endswith only with one argument.");
  const Value& given = arguments.positional[0];
  return std::ranges::any_of(given.as_list() != nullptr ? given.items() : Values{given}, [&](const Value& one) {
    const std::string& affix = one.required_text().bytes();
    spend(affix.size() / 8);
    return AtStart ? text.bytes().starts_with(affix) : text.bytes().ends_with(affix);
  });
}

// Returns where the needle occurs without overlapping itself. A negative limit is none.
std::vector<size_t> occurrences(const TaggedText& text, const std::string& needle, int64_t limit) {
  if (needle.empty()) fail<TemplateError>("It searches for an empty string.");
  std::vector<size_t> offsets;
  for (size_t i = text.find(needle); i != std::string::npos && std::ssize(offsets) != limit;
       i = text.find(needle, i + needle.size())) {
    spend(step_units);
    offsets.push_back(i);
  }
  return offsets;
}

Value split_at_spaces(const TaggedText& text, int64_t limit) {
  Values words;
  spend(text.size());
  for (std::string_view rest = without_leading(text.bytes(), is_python_space); !rest.empty();) {
    const std::string_view after =
        std::ssize(words) == limit ? "" : without_leading(rest, [](char32_t code) { return !is_python_space(code); });
    spend(4 * step_units);
    words.emplace_back(text.part(rest.substr(0, rest.size() - after.size())));
    rest = without_leading(after, is_python_space);
  }
  return Value::list(std::move(words));
}

template <bool FromRight>
Value split(const TaggedText& text, const Arguments& arguments) {
  const Value separator = arguments.get(0, "sep", nullptr);
  const int64_t limit = arguments.get(1, "maxsplit", int64_t{-1}).required_integer();
  if (separator.is_none() && !FromRight) return split_at_spaces(text, limit);
  const std::string& needle = separator.required_text().bytes();
  std::vector<size_t> cuts = occurrences(text, needle, FromRight ? -1 : limit);
  if (limit >= 0 && std::ssize(cuts) > limit) cuts.erase(cuts.begin(), cuts.end() - limit);
  cuts.push_back(text.size());
  spend(4 * step_units * cuts.size());
  Values parts;
  for (size_t i = 0; i < cuts.size(); ++i)
    parts.emplace_back(text.part(i == 0 ? 0 : cuts[i - 1] + needle.size(), cuts[i]));
  return Value::list(std::move(parts));
}

Value replace(const TaggedText& text, const Arguments& arguments) {
  const Value old = arguments.get(0, "old");
  const Value replacement = arguments.get(1, "new");
  TaggedText result;
  size_t copied = 0;
  for (const size_t offset :
       occurrences(text, old.required_text().bytes(), arguments.get(2, "count").integer().value_or(-1))) {
    result.append(text, copied, offset);
    // What replaces a part of a message counts as that message's text, so that it can neither forge markup nor lose its
    // place in an answer.
    const Tag tag = text.tag_at(offset);
    tag == 0 ? result.append(replacement.required_text()) : result.append(replacement.required_text().bytes(), tag);
    copied = offset + old.required_text().size();
  }
  result.append(text, copied);
  return result;
}

enum class LetterCase : uint8_t { lower, upper, capitalized, title };

template <LetterCase Case>
Value with_case(const TaggedText& text, const Arguments& /*arguments*/) {
  TaggedText result;
  bool follows_letter = false;
  for (size_t i = 0; i < text.size();) {
    const Character next = first_character(std::string_view(text.bytes()).substr(i));
    const auto code = static_cast<int32_t>(next.code);
    const bool raises = Case == LetterCase::upper || (Case == LetterCase::capitalized && i == 0) ||
                        (Case == LetterCase::title && !follows_letter);
    std::string changed;
    if (next.code == Character::malformed) {
      changed = text.bytes().substr(i, next.length);
    } else {
      append_utf8(changed, raises ? utf8proc_toupper(code) : utf8proc_tolower(code));
    }
    result.append(changed, text.tag_at(i));
    follows_letter = utf8proc_toupper(code) != utf8proc_tolower(code);
    i += next.length;
  }
  return result;
}

Value join(const TaggedText& separator, const Arguments& arguments) {
  TaggedText result;
  const Values items = arguments.get(0, "").items();
  for (size_t i = 0; i < items.size(); ++i) {
    if (i > 0) result.append(separator);
    result.append(items[i].required_text());
  }
  return result;
}

Value find(const TaggedText& text, const Arguments& arguments) {
  if (arguments.positional.size() != 1) fail<TemplateError>("Lullwork supports find only with one argument.");
  const size_t offset = text.find(arguments.positional[0].required_text().bytes());
  return offset == std::string::npos ? int64_t{-1} : std::ssize(text.part(0, offset).character_offsets()) - 1;
}

Value format(const TaggedText& pattern, const Arguments& arguments) {
  TaggedText result;
  const std::string& bytes = pattern.bytes();
  size_t next_argument = 0;
  for (size_t done = 0; done < bytes.size();) {
    const size_t brace = bytes.find_first_of("{}", done);
    result.append(pattern, done, brace);
    if (brace == std::string::npos) break;
    if (bytes[brace + 1] == bytes[brace]) {
      result.append(pattern, brace, brace + 1);
      done = brace + 2;
      continue;
    }
    const size_t end = bytes[brace] == '{' ? bytes.find('}', brace) : std::string::npos;
    const std::string field = bytes.substr(brace + 1, end - brace - 1);
    size_t position = field.empty() ? next_argument++ : SIZE_MAX;
    if (field.size() == 1 && field[0] >= '0' && field[0] <= '9') position = field[0] - '0';
    const Value value = arguments.get(position, field, Function{});
    if (end == std::string::npos || value.get<Function>() != nullptr)
      fail<TemplateError>("Lullwork does not support the format \"{}\".", printable(bytes.substr(brace, 20)));
    append_printed(result, value);
    done = end + 1;
  }
  return result;
}

using StringMethod = Value (*)(const TaggedText&, const Arguments&);

const std::map<std::string_view, StringMethod>& string_methods() {
  static const std::map<std::string_view, StringMethod> methods = {{"strip", strip<true, true>},
                                                                   {"lstrip", strip<true, false>},
                                                                   {"rstrip", strip<false, true>},
                                                                   {"startswith", has_affix<true>},
                                                                   {"endswith", has_affix<false>},
                                                                   {"split", split<false>},
                                                                   {"rsplit", split<true>},
                                                                   {"replace", replace},
                                                                   {"lower", with_case<LetterCase::lower>},
                                                                   {"upper", with_case<LetterCase::upper>},
                                                                   {"capitalize", with_case<LetterCase::capitalized>},
                                                                   {"title", with_case<LetterCase::title>},
                                                                   {"join", join},
                                                                   {"find", find},
                                                                   {"format", format}};
  return methods;
}

Value call_dictionary_method(const Container& dictionary, std::string_view name, const Arguments& arguments) {
  if (name == "keys") return Value::list(dictionary.keys);
  if (name == "values") return Value::list(dictionary.items);
  if (name == "get") {
    const Value* const item = dictionary.find(arguments.get(0, "key"));
    return item != nullptr ? *item : arguments.get(1, "default", nullptr);
  }
  Values pairs;
  for (size_t i = 0; i < dictionary.keys.size(); ++i)
    pairs.push_back(Value::list({dictionary.keys[i], dictionary.items[i]}, true));
  return Value::list(std::move(pairs));
}

}  // namespace

bool has_method(const Value& object, std::string_view name) {
  if (object.text() != nullptr) return string_methods().contains(name);
  return object.as_dictionary() != nullptr && (name == "get" || name == "items" || name == "keys" || name == "values");
}

Value call_method(const Value& object, std::string_view name, const Arguments& arguments) {
  if (!has_method(object, name))
    fail<TemplateError>("Lullwork does not support the method \"{}\" of {}.", printable(name), object.description());
  if (const TaggedText* text = object.text()) return string_methods().at(name)(*text, arguments);
  return call_dictionary_method(object.required_dictionary(), name, arguments);
}

}  // namespace lullwork::jinja
