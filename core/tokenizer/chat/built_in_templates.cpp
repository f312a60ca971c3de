#include "core/tokenizer/chat/built_in_templates.h"

#include "core/base/error.h"
#include "core/base/files/files.h"

namespace lullwork {
namespace {

constexpr int64_t max_template_file_bytes = 1'000'000;

// The two ChatML templates write tools, calls and results between the tags that Hermes introduced and Qwen uses. Most
// programs that serve models can parse those.
constexpr std::string_view chatml_opening =
    R"({%- set system = messages[0].content if messages[0].role == 'system' else none %}
{%- if tools %}
  {{- '<|im_start|>system\n' ~ (system ~ '\n\n' if system else '') ~ 'You can call these tools:\n<tools>\n' }}
  {%- for tool in tools %}
    {{- tool | tojson ~ '\n' }}
  {%- endfor %}
  {{- '</tools>\nTo call one, write <tool_call>\n{"name": NAME, "arguments": OBJECT}\n</tool_call><|im_end|>\n' }}
{%- endif %}
)";

constexpr std::string_view chatml_loop_start = R"({%- for turn in messages %}
  {%- if turn.role == 'tool' %}
    {{- '' if not loop.first and loop.previtem.role == 'tool' else '<|im_start|>user' }}
    {{- '\n<tool_response>\n' ~ turn.content ~ '\n</tool_response>' }}
    {{- '' if not loop.last and loop.nextitem.role == 'tool' else '<|im_end|>\n' }}
  {%- elif not (tools and loop.first and turn.role == 'system') %}
    {%- set content = turn.content or '' %}
    {{- '<|im_start|>' ~ turn.role ~ '\n' }}
)";

constexpr std::string_view chatml_loop_end = R"(    {{- content }}
    {%- for call in turn.tool_calls or [] %}
      {%- set arguments = call.function.arguments %}
      {{- ('\n' if content or not loop.first else '') ~ '<tool_call>\n{"name": ' ~ call.function.name | tojson }}
      {{- ', "arguments": ' ~ (arguments if arguments is string else arguments | tojson) ~ '}\n</tool_call>' }}
    {%- endfor %}
    {{- '<|im_end|>\n' }}
  {%- endif %}
{%- endfor %}
{%- if add_generation_prompt %}
  {{- '<|im_start|>assistant\n' }}
{%- endif %})";

// In Qwen3, only the answers after the last question keep their reasoning, and a final answer always has a <think>
// block.
constexpr std::string_view qwen3_last_question = R"({%- set seen = namespace(question=messages | length) %}
{%- for turn in messages %}
  {%- if turn.role == 'user'
      and not (turn.content.startswith('<tool_response>') and turn.content.endswith('</tool_response>')) %}
    {%- set seen.question = loop.index0 %}
  {%- endif %}
{%- endfor %}
)";

constexpr std::string_view qwen3_reasoning = R"(    {%- if turn.role == 'assistant' %}
      {%- set thought = turn.reasoning_content or '' %}
      {%- if not thought and '</think>' in content %}
        {%- set thought = content.split('</think>')[0].split('<think>')[-1] %}
        {%- set content = content.split('</think>')[-1].lstrip('\n') %}
      {%- endif %}
      {%- if loop.index0 > seen.question and (loop.last or thought.strip('\n')) %}
        {{- '<think>\n' ~ thought.strip('\n') ~ '\n</think>\n\n' }}
        {%- set content = content.lstrip('\n') %}
      {%- endif %}
    {%- endif %}
)";

constexpr std::string_view qwen3_without_thinking = R"(
{{- '<think>\n\n</think>\n\n' if add_generation_prompt and enable_thinking is false else '' }})";

std::string turn_loop(std::string_view turns, std::string_view turn, std::string_view generation_prompt) {
  return formatted(
      "{{% for turn in {} %}}{{{{ {} }}}}{{% endfor %}}{{% if add_generation_prompt %}}{{{{ {} }}}}{{% endif %}}",
      turns, turn, generation_prompt);
}

BuiltInTemplate plain_template(bool has_end_token) {
  const std::string_view end_of_turn =
      has_end_token ? R"((eos_token if turn.role == 'assistant' else '\n'))" : R"('\n')";
  return {turn_loop("messages", formatted("turn.role.capitalize() ~ ': ' ~ turn.content ~ {}", end_of_turn),
                    "'Assistant:'")};
}

BuiltInTemplate chatml_template(bool reasons) {
  return {formatted("{}{}{}{}{}{}", reasons ? qwen3_last_question : "", chatml_opening, chatml_loop_start,
                    reasons ? qwen3_reasoning : "", chatml_loop_end, reasons ? qwen3_without_thinking : ""),
          {"<|im_start|>", "<|im_end|>"}};
}

BuiltInTemplate llama3_template(bool is_dated) {
  constexpr std::string_view dated_system_turn =
      R"({% set given = 1 if messages[0].role == 'system' else 0 %})"
      R"({{ '<|start_header_id|>system<|end_header_id|>\n\n' ~ )"
      R"('Cutting Knowledge Date: December 2023\nToday Date: 26 Jul 2024\n\n' ~ )"
      R"((messages[0].content.strip() if given else '') ~ '<|eot_id|>' }})";
  const std::string turns =
      turn_loop(is_dated ? "messages[given:]" : "messages",
                R"('<|start_header_id|>' ~ turn.role ~ '<|end_header_id|>\n\n' ~ turn.content.strip() ~ '<|eot_id|>')",
                R"('<|start_header_id|>assistant<|end_header_id|>\n\n')");
  return {std::string(is_dated ? dated_system_turn : "") + turns,
          {"<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>"}};
}

}  // namespace

std::vector<std::string> chat_template_names() { return {"plain", "chatml", "qwen3", "llama3", "llama3.1"}; }

BuiltInTemplate chosen_chat_template(std::string_view name_or_file, bool has_end_token) {
  if (name_or_file == "plain") return plain_template(has_end_token);
  if (name_or_file == "chatml" || name_or_file == "qwen3") return chatml_template(name_or_file == "qwen3");
  if (name_or_file == "llama3" || name_or_file == "llama3.1") return llama3_template(name_or_file == "llama3.1");
  const Path file(name_or_file);
  if (std::error_code absent; !std::filesystem::is_regular_file(file, absent)) {
    fail<UsageError>(
        "There is no chat template named \"{}\", and no such file. Give --chat-template a file, or one of: {}.",
        printable(name_or_file), joined(chat_template_names(), ", "));
  }
  if (size_or_zero(file) > max_template_file_bytes)
    fail<UsageError>("The chat template {} is larger than {}.", file.string(), as_size(max_template_file_bytes));
  const std::string source = read_file(file);
  return {source.substr(source.starts_with("\xEF\xBB\xBF") ? 3 : 0)};
}

}  // namespace lullwork
