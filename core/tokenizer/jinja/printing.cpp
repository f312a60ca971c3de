#include "core/tokenizer/jinja/printing.h"

#include <utf8proc.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "core/tokenizer/characters.h"

namespace lullwork::jinja {
namespace {

// Python writes the fewest digits that read back as the same number, with an exponent only far from 1.
std::string python_float(double number) {
  if (!std::isfinite(number)) return formatted("{}", std::isnan(number) ? NAN : number);
  const bool is_plain = number == 0 || (std::abs(number) >= 1e-4 && std::abs(number) < 1e16);
  std::array<char, 64> digits{};
  const std::string text(digits.data(),
                         std::to_chars(digits.data(), digits.data() + digits.size(), number,
                                       is_plain ? std::chars_format::fixed : std::chars_format::scientific)
                             .ptr);
  return is_plain && text.find('.') == std::string::npos ? text + ".0" : text;
}

// `escape` returns an empty string for a character that stays as it is.
template <class Escape>
void append_quoted(TaggedText& out, const TaggedText& text, char quote, const Escape& escape) {
  out.append(std::string(1, quote));
  size_t copied = 0;
  for (size_t i = 0; i < text.size();) {
    const Character next = first_character(std::string_view(text.bytes()).substr(i));
    const size_t simple =
        next.code < 0x80 ? std::string_view("\\\n\r\t").find(static_cast<char>(next.code)) : std::string::npos;
    std::string escaped = simple != std::string::npos ? std::string{'\\', "\\nrt"[simple]} : escape(next.code);
    if (next.code == static_cast<char32_t>(quote)) escaped = {'\\', quote};
    if (!escaped.empty()) {
      out.append(text, copied, i);
      out.append(escaped, text.tag_at(i));
      copied = i + next.length;
    }
    i += next.length;
  }
  out.append(text, copied);
  out.append(std::string(1, quote));
}

std::string python_escape(char32_t code) {
  if ((code >= ' ' && code < 0x7F) || code == Character::malformed) return "";
  // The separators and the kinds of control characters follow each other, and unassigned codes come first.
  const utf8proc_category_t category = utf8proc_category(static_cast<int32_t>(code));
  if (category != UTF8PROC_CATEGORY_CN && category < UTF8PROC_CATEGORY_ZS) return "";
  const auto number = static_cast<uint32_t>(code);
  if (code <= 0xFF) return formatted("\\x{:02x}", number);
  return code <= 0xFFFF ? formatted("\\u{:04x}", number) : formatted("\\U{:08x}", number);
}

std::string json_escape(char32_t code, bool ascii_only) {
  if (code == '\b' || code == '\f') return code == '\b' ? "\\b" : "\\f";
  if (code >= ' ' && (code < 0x7F || !ascii_only || code == Character::malformed)) return "";
  const auto number = static_cast<uint32_t>(code);
  if (code <= 0xFFFF) return formatted("\\u{:04x}", number);
  return formatted("\\u{:04x}\\u{:04x}", 0xD800 + ((number - 0x10000) >> 10), 0xDC00 + (number & 0x3FF));
}

void append_repr(TaggedText& out, const Value& value) {
  spend(step_units);
  if (const TaggedText* text = value.text()) {
    const bool has_only_single = text->find("'") != std::string::npos && text->find("\"") == std::string::npos;
    return append_quoted(out, *text, has_only_single ? '"' : '\'', python_escape);
  }
  const Container* const container = value.container();
  if (container == nullptr) return value.is_undefined() ? out.append("Undefined") : append_printed(out, value);
  const std::string_view brackets = std::string_view("[](){}").substr(2 * static_cast<size_t>(container->kind), 2);
  out.append(brackets.substr(0, 1));
  for (size_t i = 0; i < container->items.size(); ++i) {
    if (i > 0) out.append(", ");
    if (!container->keys.empty()) {
      append_repr(out, container->keys[i]);
      out.append(": ");
    }
    append_repr(out, container->items[i]);
  }
  if (container->kind == Container::Kind::tuple && container->items.size() == 1) out.append(",");
  out.append(brackets.substr(1));
}

class JsonWriter {
 public:
  explicit JsonWriter(const JsonStyle& style) : style_(style) {}

  void write(const Value& value, int level) {
    spend(step_units);
    if (const Container* container = value.container()) return write_container(*container, level);
    if (const TaggedText* text = value.text())
      return append_quoted(out, *text, '"', [&](char32_t code) { return json_escape(code, style_.ascii_only); });
    if (value.is_none()) return out.append("null");
    if (!value.number()) fail<TemplateError>("It cannot write {} as JSON.", value.description());
    out.append(lower_case(printed(value).bytes()));
  }

  TaggedText out;

 private:
  void write_container(const Container& container, int level) {
    const bool has_keys = container.kind == Container::Kind::dictionary;
    std::vector<size_t> order(container.items.size());
    std::iota(order.begin(), order.end(), 0);
    if (has_keys && style_.sorts_keys)
      std::ranges::sort(order, {}, [&](size_t i) { return printed(container.keys[i]).bytes(); });
    out.append(has_keys ? "{" : "[");
    for (const size_t i : order) {
      if (i != order.front()) out.append(style_.item_separator);
      break_line(level + 1);
      if (has_keys) {
        write(container.keys[i].text() != nullptr ? container.keys[i] : Value(as_json(container.keys[i], {})), level);
        out.append(style_.key_separator);
      }
      write(container.items[i], level + 1);
    }
    if (!order.empty()) break_line(level);
    out.append(has_keys ? "}" : "]");
  }

  void break_line(int level) {
    if (!style_.indent) return;
    out.append("\n");
    for (int i = 0; i < level; ++i) out.append(*style_.indent);
  }

  const JsonStyle& style_;
};

Value converted_json(const nlohmann::ordered_json& json, Tag tag) {
  if (json.is_string()) return text_value(json.get_ref<const std::string&>(), tag);
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_float() || (json.is_number_unsigned() && json.get<uint64_t>() > INT64_MAX))
    return json.get<double>();
  if (json.is_number()) return json.get<int64_t>();
  if (json.is_null()) return nullptr;
  Values keys;
  Values items;
  for (auto item = json.begin(); item != json.end(); ++item) {
    if (json.is_object()) keys.push_back(text_value(item.key(), tag));
    items.push_back(converted_json(*item, tag));
  }
  return json.is_object() ? Value::dictionary(std::move(keys), std::move(items)) : Value::list(std::move(items));
}

}  // namespace

void append_printed(TaggedText& out, const Value& value) {
  if (const TaggedText* text = value.text()) return out.append(*text);
  if (value.container() != nullptr) return append_repr(out, value);
  if (const bool* flag = value.get<bool>()) return out.append(*flag ? "True" : "False");
  if (const int64_t* whole = value.get<int64_t>()) return out.append(std::to_string(*whole));
  if (const double* real = value.get<double>()) return out.append(python_float(*real));
  if (value.is_none()) return out.append("None");
  if (!value.is_undefined()) fail<TemplateError>("It cannot print {}.", value.description());
}

TaggedText printed(const Value& value) {
  TaggedText text;
  append_printed(text, value);
  return text;
}

TaggedText as_json(const Value& value, const JsonStyle& style) {
  JsonWriter writer(style);
  writer.write(value, 0);
  return std::move(writer.out);
}

std::optional<Value> from_json(std::string_view text, Tag tag) {
  const auto limit_depth = [](int depth, nlohmann::ordered_json::parse_event_t, const nlohmann::ordered_json&) {
    if (depth >= max_depth) fail<TemplateError>("A value is nested more than {} levels deep.", max_depth);
    return true;
  };
  const auto json = nlohmann::ordered_json::parse(text, limit_depth, /*allow_exceptions=*/false);
  return json.is_discarded() ? std::nullopt : std::optional(converted_json(json, tag));
}

}  // namespace lullwork::jinja
