#include "core/models/export/modelfile.h"

#include <nlohmann/json.hpp>

#include "core/tokenizer/characters.h"

namespace lullwork {
namespace {

// Ollama's default context is about this long.
constexpr int64_t usual_ollama_context = 4096;

// A simple chat template writes the same text between any two messages of given roles.
struct TurnTexts {
  std::string before_system;
  std::string system_to_user;
  // Without a system message, this comes first, and includes any default one.
  std::string before_user;
  std::string user_to_answer;
  std::string answer_to_user;
  std::string user_to_prompt;
};

// Returns the text before each message and after the last, or nothing unless each message is written once, in order.
std::vector<std::string> texts_between(const Tokenizer& tokenizer, const std::vector<std::string>& roles) {
  Conversation messages;
  for (const std::string& role : roles) messages.push_back({role, formatted("Lullwork{}probe", messages.size())});
  std::string text;
  try {
    text = tokenizer.conversation_text(messages, true);
  } catch (const Error&) {
    return {};
  }
  // Ollama adds the start token itself.
  if (const std::optional<uint32_t> start = tokenizer.start_token())
    text.erase(0, tokenizer.decode({&*start, 1}).size());
  std::vector<std::string> between;
  for (const Message& message : messages) {
    const size_t found = text.find(message.content);
    if (found == std::string::npos || found != text.rfind(message.content)) return {};
    between.push_back(text.substr(0, found));
    text.erase(0, found + message.content.size());
  }
  between.push_back(text);
  return between;
}

std::optional<TurnTexts> turn_texts_of(const Tokenizer& tokenizer) {
  const std::vector<std::string> plain = texts_between(tokenizer, {"user", "assistant", "user", "assistant", "user"});
  if (plain.empty() || plain[1] != plain[3] || plain[2] != plain[4]) return std::nullopt;
  if (texts_between(tokenizer, {"user"}) != std::vector{plain[0], plain[5]}) return std::nullopt;
  // Where a template takes no system message, that goes in front of the first question.
  TurnTexts texts{plain[0], "\n\n", plain[0], plain[1], plain[2], plain[5]};
  const std::vector<std::string> first = texts_between(tokenizer, {"system", "user"});
  if (first.empty()) return texts;
  if (texts_between(tokenizer, {"system", "user", "assistant", "user"}) !=
          std::vector{first[0], first[1], plain[1], plain[2], plain[5]} &&
      !texts_between(tokenizer, {"system", "user", "assistant", "user"}).empty())
    return std::nullopt;
  texts.before_system = first[0];
  texts.system_to_user = first[1];
  return texts;
}

// Go reads a JSON string as the same text. No raw quote is left that could end the Modelfile's own quotes.
std::string go_literal(const std::string& text) {
  const std::string quoted = to_text(Json(text));
  return formatted("{{{{ \"{}\" }}}}", with_all_replaced(quoted.substr(1, quoted.size() - 2), "\\\"", "\\x22"));
}

std::string go_template(const TurnTexts& texts) {
  return "{{ if .System }}" + go_literal(texts.before_system) + "{{ .System }}" + go_literal(texts.system_to_user) +
         "{{ else }}" + go_literal(texts.before_user) +
         "{{ end }}\n{{- range $i, $turn := .Messages }}{{ $last := eq (len (slice $.Messages $i)) 1 }}\n" +
         "{{- if eq .Role \"assistant\" }}{{ .Content }}{{ if not $last }}" + go_literal(texts.answer_to_user) +
         "{{ end }}\n" + "{{- else if ne .Role \"system\" }}{{ .Content }}{{ if $last }}" +
         go_literal(texts.user_to_prompt) + "{{ else }}" + go_literal(texts.user_to_answer) +
         "{{ end }}\n{{- end }}{{ end }}";
}

bool is_plain_word(std::string_view text) {
  return !text.empty() && printable(text) == text && text.find_first_of("\"\n\t\\") == std::string_view::npos;
}

}  // namespace

Path modelfile_beside(const Path& gguf_file) { return Path(gguf_file).replace_extension(".Modelfile"); }

std::string modelfile_for(const Path& gguf_file, const TrainedModel& model) {
  const std::string name = gguf_file.filename().string();
  if (!is_plain_word(name))
    fail("Ollama cannot read a file's name that has a quote or a control character. Choose another name.");
  std::string text = formatted("# Import the model with: ollama create NAME --file THIS_FILE\nFROM \"./{}\"\n", name);
  const Tokenizer& tokenizer = model.tokenizer;
  if (const std::optional<TurnTexts> texts = turn_texts_of(tokenizer)) {
    text += "TEMPLATE \"\"\"" + go_template(*texts) + "\"\"\"\n";
  } else {
    text +=
        "# Lullwork could not write this model's chat template in Ollama's language, so Ollama chooses one itself.\n";
  }
  for (const uint32_t id : tokenizer.stop_tokens()) {
    if (const std::string stop = tokenizer.decode({&id, 1}); is_plain_word(stop))
      text += formatted("PARAMETER stop \"{}\"\n", stop);
  }
  const Json settings = tokenizer.generation_settings();
  for (const auto& [key, parameter] :
       {std::pair("temperature", "temperature"), {"top_k", "top_k"}, {"top_p", "top_p"}, {"min_p", "min_p"}}) {
    if (settings.contains(key)) text += formatted("PARAMETER {} {}\n", parameter, settings.at(key).get<double>());
  }
  // Ollama would otherwise penalise repetition, which transformers does not.
  text += formatted("PARAMETER repeat_penalty {}\n", settings.value("repetition_penalty", 1.0));
  if (model.shape.context > usual_ollama_context) text += formatted("PARAMETER num_ctx {}\n", model.shape.context);
  return text;
}

}  // namespace lullwork
