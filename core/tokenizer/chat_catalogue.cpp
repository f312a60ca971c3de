// Defines Lullwork's own chat templates, and recognises the published ones.
#include <algorithm>
#include <array>

#include "core/base/error.h"
#include "core/tokenizer/characters.h"
#include "core/tokenizer/chat_template.h"
#include "core/tokenizer/jinja_digest.h"

namespace lullwork {
namespace {

struct NamedStyle {
  std::string_view name;
  ChatStyle style;
};

constexpr std::array<NamedStyle, 5> named_styles = {{{"plain", ChatStyle::plain},
                                                     {"chatml", ChatStyle::chatml},
                                                     {"qwen3", ChatStyle::qwen3},
                                                     {"llama3", ChatStyle::llama3},
                                                     {"llama3.1", ChatStyle::llama3_dated}}};

struct KnownTemplate {
  // This is the hash that digest_of_jinja() returns.
  std::string_view hash;
  ChatStyle style;
  std::string_view answer_prefix = {};
  // True if the template writes bos_token from within its loop.
  bool writes_bos = false;
  // True if the template writes today's date.
  bool reads_clock = false;
};

// Each entry is labelled with the models that ship it.
constexpr auto published_templates = std::to_array<KnownTemplate>({
    // Bare ChatML
    {"e55e87f153e2e03c4941d32c", ChatStyle::chatml},
    // The same, with a default for add_generation_prompt
    {"b77a004c4d11ad56b34f3062", ChatStyle::chatml},
    // SmolLM2, Qwen1.5, Qwen2
    {"5de6db533c131e905696ae5e", ChatStyle::chatml},
    // Qwen2.5
    {"90108c540e889b53003c776b", ChatStyle::chatml},
    // Qwen2.5 as first released
    {"284696cd1eeb3db8dd63f133", ChatStyle::chatml},
    // Qwen3-Instruct-2507
    {"3bce5ab57eb5c0d943b1f5b0", ChatStyle::chatml},
    // Qwen3-Instruct-2507 as first released
    {"54718566c69444b7db5fb8c0", ChatStyle::qwen3},
    // Qwen3
    {"1798efd7131506d497f018be", ChatStyle::qwen3, empty_reasoning},
    // Qwen3 as first released, and its base models
    {"24d64cad06407c033f07e0d1", ChatStyle::qwen3, empty_reasoning},
    // Qwen3-Thinking-2507
    {"d54da6cd92b6df50c52fb022", ChatStyle::qwen3, "<think>\n"},
    // Llama 3
    {.hash = "dd96d3924dc2a5c207371b12", .style = ChatStyle::llama3, .writes_bos = true},
    // Llama 3.1
    {"0a99349057a678f7d323ea60", ChatStyle::llama3_dated},
    // Llama 3.2
    {.hash = "09d81e4083413f09d19387f0", .style = ChatStyle::llama3_dated, .reads_clock = true},
});

// This is the qwen3 style in Jinja. The comment on render_qwen3() explains its rules.
constexpr std::string_view qwen3_jinja = R"({%- set seen = namespace(question=messages | length) %}
{%- for turn in messages %}
  {%- if turn.role == 'user'
      and not (turn.content.startswith('<tool_response>') and turn.content.endswith('</tool_response>')) %}
    {%- set seen.question = loop.index0 %}
  {%- endif %}
{%- endfor %}
{%- for turn in messages %}
  {{- '<|im_start|>' ~ turn.role ~ '\n' }}
  {%- if turn.role == 'assistant' %}
    {%- set parts = turn.content.split('</think>') %}
    {%- set thought = parts[0].split('<think>')[-1].strip('\n') if parts | length > 1 else '' %}
    {%- set shown = loop.index0 > seen.question and (loop.last or thought) %}
    {{- '<think>\n' ~ thought ~ '\n</think>\n\n' if shown else '' }}
    {{- parts[-1].lstrip('\n') if shown or parts | length > 1 else turn.content }}
  {%- else %}
    {{- turn.content }}
  {%- endif %}
  {{- '<|im_end|>\n' }}
{%- endfor %}
{%- if add_generation_prompt %}
  {{- '<|im_start|>assistant\n' ~ ('<think>\n\n</think>\n\n' if enable_thinking is false else '') }}
{%- endif %})";

std::string jinja_loop(std::string_view turns, std::string_view turn, std::string_view generation_prompt) {
  return formatted(
      "{{% for turn in {} %}}{{{{ {} }}}}{{% endfor %}}{{% if add_generation_prompt %}}{{{{ {} }}}}{{% endif %}}",
      turns, turn, generation_prompt);
}

std::string llama3_jinja(std::string_view turns) {
  return jinja_loop(
      turns, R"('<|start_header_id|>' ~ turn.role ~ '<|end_header_id|>\n\n' ~ turn.content.strip() ~ '<|eot_id|>')",
      R"('<|start_header_id|>assistant<|end_header_id|>\n\n')");
}

std::string plain_jinja(const FramingTokens& tokens) {
  const std::string_view end_of_turn =
      tokens.eos.empty() ? R"('\n')" : R"((eos_token if turn.role == 'assistant' else '\n'))";
  return jinja_loop("messages", formatted("turn.role.capitalize() ~ ': ' ~ turn.content ~ {}", end_of_turn),
                    "'Assistant:'");
}

std::string builtin_jinja(ChatStyle style, const FramingTokens& tokens) {
  switch (style) {
    case ChatStyle::chatml:
      return jinja_loop("messages", R"('<|im_start|>' ~ turn.role ~ '\n' ~ turn.content ~ '<|im_end|>\n')",
                        R"('<|im_start|>assistant\n')");
    case ChatStyle::qwen3:
      return std::string(qwen3_jinja);
    case ChatStyle::llama3:
      return llama3_jinja("messages");
    case ChatStyle::llama3_dated:
      return formatted(R"({{% set given = 1 if messages[0].role == 'system' else 0 %}})"
                       R"({{{{ '<|start_header_id|>system<|end_header_id|>\n\n' ~ )"
                       R"('Cutting Knowledge Date: December 2023\nToday Date: {}\n\n' ~ )"
                       R"((messages[0].content.strip() if given else '') ~ '<|eot_id|>' }}}}{})",
                       llama_date, llama3_jinja("messages[given:]"));
    case ChatStyle::plain:
      return plain_jinja(tokens);
    case ChatStyle::unknown:
      break;
  }
  fail("An unknown chat style has no template.");
}

std::optional<KnownTemplate> find_known_template(const std::string& hash, const FramingTokens& tokens) {
  for (const NamedStyle& builtin : named_styles) {
    if (digest_of_jinja(builtin_jinja(builtin.style, tokens)).hash != hash) continue;
    return KnownTemplate{.style = builtin.style,
                         .answer_prefix = builtin.style == ChatStyle::qwen3 ? empty_reasoning : ""};
  }
  const auto found = std::ranges::find(published_templates, hash, &KnownTemplate::hash);
  return found == published_templates.end() ? std::nullopt : std::optional(*found);
}

// Recognises a template in which the end-of-text token has replaced the usual end-of-turn token. That is done for a
// base model that was never trained on the usual one: see without_untrained_tokens().
ChatTemplate recognised_with_end_token(const std::string& source, const FramingTokens& tokens) {
  for (const ChatStyle style : {ChatStyle::chatml, ChatStyle::llama3}) {
    const std::string usual = turn_markers(style).back();
    if (tokens.eos.empty() || source.find(tokens.eos) == std::string::npos || source.find(usual) != std::string::npos)
      continue;
    const std::string original = with_all_replaced(source, tokens.eos, usual);
    if (!find_known_template(digest_of_jinja(original).hash, tokens)) continue;
    ChatTemplate chat = recognised_chat_template(original, tokens);
    if (chat.end_of_turn != usual) continue;
    chat.source = with_all_replaced(chat.source, usual, tokens.eos);
    chat.end_of_turn = tokens.eos;
    return chat;
  }
  return {ChatStyle::unknown, source};
}

}  // namespace

std::vector<std::string> chat_template_names() {
  std::vector<std::string> names;
  names.reserve(named_styles.size());
  for (const NamedStyle& builtin : named_styles) names.emplace_back(builtin.name);
  return names;
}

ChatTemplate named_chat_template(std::string_view name, const FramingTokens& tokens) {
  const auto found = std::ranges::find(named_styles, name, &NamedStyle::name);
  if (found == named_styles.end()) {
    fail<UsageError>("There is no chat template named \"{}\". Give --chat-template one of: {}.", printable(name),
                     joined(chat_template_names(), ", "));
  }
  return recognised_chat_template(builtin_jinja(found->style, tokens), tokens);
}

ChatTemplate recognised_chat_template(const std::string& source, const FramingTokens& tokens) {
  const JinjaDigest digest = digest_of_jinja(source);
  const std::optional<KnownTemplate> known = find_known_template(digest.hash, tokens);
  if (!known) return recognised_with_end_token(source, tokens);
  if (known->writes_bos && digest.opens_with_bos) return {ChatStyle::unknown, source};

  const std::vector<std::string> markers = turn_markers(known->style);
  const std::string plain_end_of_turn = tokens.eos.empty() ? "\n" : tokens.eos;
  ChatTemplate chat{.style = known->style,
                    .source = source,
                    .prefix = known->writes_bos || digest.opens_with_bos ? tokens.bos : "",
                    .default_system = digest.default_system,
                    .answer_prefix = std::string(known->answer_prefix),
                    .end_of_turn = markers.empty() ? plain_end_of_turn : markers.back()};
  const bool starts_with_marker = !markers.empty() && markers.front() == tokens.start;
  if (!tokens.start.empty() && chat.prefix.empty() && !starts_with_marker && !digest.pins_date) {
    chat.prefix = tokens.start;
    chat.source.insert(0, "{{ bos_token }}");
  }
  if (known->reads_clock && !digest.pins_date) {
    chat.source.insert(0, formatted("{{% set date_string = '{}' %}}", llama_date));
  }
  return chat;
}

std::vector<std::string> turn_markers(ChatStyle style) {
  switch (style) {
    case ChatStyle::chatml:
    case ChatStyle::qwen3:
      return {"<|im_start|>", "<|im_end|>"};
    case ChatStyle::llama3:
    case ChatStyle::llama3_dated:
      return {"<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>"};
    case ChatStyle::plain:
    case ChatStyle::unknown:
      break;
  }
  return {};
}

}  // namespace lullwork
