#include "core/corpus/schemas/tool_use.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/corpus/formats/python_literal.h"
#include "core/corpus/formats/read_errors.h"
#include "core/corpus/schemas/conversations.h"
#include "core/corpus/text_encoding.h"
#include "core/tokenizer/jinja/printing.h"

namespace lullwork::formats {
namespace {

// The order of keys is kept, since the model learns to write them in that order.
using OrderedJson = nlohmann::ordered_json;

constexpr const char* broken_tool_use = "broken tool or tool call";

OrderedJson json_from(const Value& value) {
  if (value.kind == Value::Kind::text) {
    if (const size_t pos = find_stray_byte(value.text); pos != std::string::npos) throw stray_byte(value.text[pos]);
    return value.text;
  }
  if (value.kind == Value::Kind::number) {
    // Parquet also gives dates and times as this kind.
    const OrderedJson number = OrderedJson::parse(lower_case(value.text), nullptr, /*allow_exceptions=*/false);
    return number.is_discarded() ? OrderedJson(value.text) : number;
  }
  if (value.kind != Value::Kind::list && value.kind != Value::Kind::object) return nullptr;
  OrderedJson json = value.kind == Value::Kind::list ? OrderedJson::array() : OrderedJson::object();
  for (size_t i = 0; i < value.items.size(); ++i)
    (json.is_array() ? json.emplace_back() : json[value.keys[i]]) = json_from(value.items[i]);
  return json;
}

// A string in the place of an object or a list holds it as JSON, or as Python prints it.
OrderedJson unwrapped(const OrderedJson& json) {
  if (!json.is_string()) return json;
  const auto& text = json.get_ref<const std::string&>();
  if (is_blank(text)) return nullptr;
  const auto limit_depth = [](int depth, OrderedJson::parse_event_t, const OrderedJson&) {
    return depth < max_nesting ? true : throw too_deep();
  };
  OrderedJson parsed = OrderedJson::parse(text, limit_depth, /*allow_exceptions=*/false);
  if (!parsed.is_discarded()) return parsed;
  try {
    return json_from(parse_python_literal(text));
  } catch (const UnusableRecord&) {
    throw UnusableRecord(broken_tool_use, excerpt(text) + " is not JSON");
  }
}

std::string compact_json(const OrderedJson& json) {
  return json.dump(-1, ' ', false, OrderedJson::error_handler_t::replace);
}

std::vector<OrderedJson> take_objects(Value& value) {
  const OrderedJson all = unwrapped(json_from(std::exchange(value, {})));
  std::vector<OrderedJson> objects;
  if (all.is_null()) return objects;
  for (const OrderedJson& item : all.is_array() ? all : OrderedJson::array({all})) {
    if (!objects.emplace_back(unwrapped(item)).is_object())
      throw UnusableRecord(broken_tool_use, excerpt(compact_json(item)) + " is not an object");
  }
  return objects;
}

OrderedJson first_member(const OrderedJson& object, std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    if (object.contains(key) && !object.at(key).is_null()) return object.at(key);
  }
  return nullptr;
}

// OpenAI puts a tool or a call under the key "function", and others leave that level out.
OrderedJson function_in(const OrderedJson& entry) {
  const OrderedJson inner = first_member(entry, {"function"});
  OrderedJson function = inner.is_object() ? inner : entry;
  if (const OrderedJson name = first_member(function, {"name"}); !name.is_string() || is_blank(name.get<std::string>()))
    throw UnusableRecord(broken_tool_use, excerpt(compact_json(entry)) + " has no name");
  return function;
}

}  // namespace

void append_tool_calls(Value& calls, std::vector<ToolCall>& to) {
  for (const OrderedJson& call : take_objects(calls)) {
    const OrderedJson function = function_in(call);
    const OrderedJson arguments = unwrapped(first_member(function, {"arguments", "input", "args", "parameters"}));
    if (!arguments.is_object() && !arguments.is_null())
      throw UnusableRecord(broken_tool_use,
                           formatted("the arguments {} are not an object", excerpt(compact_json(arguments))));
    const OrderedJson id = first_member(call, {"id", "call_id"});
    to.push_back({function.at("name").get<std::string>(), arguments.is_null() ? "{}" : compact_json(arguments)});
    if (!id.is_null()) to.back().id = id.is_string() ? id.get<std::string>() : compact_json(id);
  }
}

std::string take_tools(Value& tools) {
  OrderedJson list = OrderedJson::array();
  for (const OrderedJson& tool : take_objects(tools)) {
    OrderedJson function;
    for (const OrderedJson given = function_in(tool); const auto& [key, member] : given.items()) {
      const bool is_schema = key == "parameters" || key == "input_schema";
      if (key != "type" && !member.is_null())
        function[is_schema ? "parameters" : key] = is_schema ? unwrapped(member) : member;
    }
    list.push_back({{"type", "function"}, {"function", function}});
  }
  return list.empty() ? "" : compact_json(list);
}

std::string take_json_object(Value& object, std::string_view what) {
  const OrderedJson json = unwrapped(json_from(std::exchange(object, {})));
  if (!json.is_object() && !json.is_null()) throw UnusableRecord("field that is not an object", std::string(what));
  return json.empty() ? "" : compact_json(json);
}

std::string take_json(Value& value) {
  const std::optional<jinja::Value> parsed = jinja::from_json(compact_json(json_from(std::exchange(value, {}))), 0);
  return jinja::as_json(parsed.value_or(nullptr), {}).bytes();
}

}  // namespace lullwork::formats
