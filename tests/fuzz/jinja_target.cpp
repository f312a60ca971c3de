// This target fuzzes chat templates. An input is a template, which is rendered on a few conversations.
#include "core/tokenizer/chat/built_in_templates.h"
#include "core/tokenizer/chat/chat_template.h"
#include "tests/fuzz/target.h"

namespace lullwork::fuzz {
namespace {

std::vector<Conversation> fuzzed_conversations() {
  Conversation with_tools = {
      {"system", "Be brief."},
      {"user", "Zoë's weather?"},
      {.role = "assistant", .tool_calls = {{"weather", R"({"city": "Łódź", "days": [1, 2.5]})"}}},
      {"tool", "Rain"},
      {"assistant", " It rains. ", "So it said."}};
  with_tools.tools = R"([{"type": "function", "function": {"name": "weather", "parameters": {"required": null}}}])";
  return {{{"user", "Hi"}, {"assistant", "<think>Hm</think>Yes"}, {"user", ""}, {"assistant", "No"}}, with_tools};
}

void check_template(std::string_view source) {
  const ChatTemplate chat_template(std::string(source),
                                   {.bos = "<s>", .eos = "</s>", .added = {"<s>", "</s>", "<|im_end|>"}});
  for (const Conversation& conversation : fuzzed_conversations()) {
    for (const bool as_prompt : {false, true}) {
      try {
        const MarkedText marked = chat_template.render(conversation, as_prompt);
        require(marked.origins.size() == marked.text.size(), "Every byte has an origin.");
        require(chat_template.render(conversation, as_prompt).text == marked.text, "Rendering leaves no state behind.");
      } catch (const UnsuitableConversation&) {
        // A template may refuse tools and still suit the next conversation.
        continue;
      }
    }
  }
}

Inputs template_seeds() {
  const std::string loop = "{% for m in messages %}{{ m.content }}</s>{% endfor %}";
  Inputs seeds = {
      loop + "{% macro f(a, b=2) %}{{ a ~ b }}{% if a > 0 %}{{ f(a - 1) }}{% endif %}{% endmacro %}{{ f(3) | trim }}",
      loop +
          "{% set n = namespace(a=[]) %}{% for k, v in {'a': 1.5, 'b': none}.items() if k %}{% set n.a = n.a + [v] %}"
          "{{ loop.revindex0 }}{% break %}{% else %}x{% endfor %}{{ n.a | tojson(indent=2) }}",
      loop +
          "{{ messages | selectattr('role', 'equalto', 'user') | map(attribute='content') | list | join(', ') }}"
          "{{ 'a b'.split(' ')[::-1][0].upper().replace('B', 'c') * 2 }}{{ 7 // 2 + 2 ** 3 - 5 % 3 / 4 }}",
      loop +
          "{%- set t -%} x {%- endset %}{{ dict(a=1 < 2 <= 3, **{'b': t}) }}{% filter upper %}{{ t | default('y', "
          "true) | indent(2) }}{% endfilter %}"
          "{% generation %}{{ range(1, 9, 2) | reverse | first is number }}{% endgeneration %}{# c #}"
          "{{ {'b': [1, (2, 3)]} | dictsort | string }}{{ strftime_now('%d %b %Y') }}{{ 'x' if 1 in [1] else 'y' }}"};
  for (const std::string& name : chat_template_names()) seeds.push_back(chosen_chat_template(name, true).source);
  return seeds;
}

}  // namespace

// A template may write some megabytes before its budget ends.
Target jinja_target() { return {"jinja", check_template, template_seeds, 64 << 20}; }

}  // namespace lullwork::fuzz
