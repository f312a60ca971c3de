#include "core/models/export/modelfile.h"

#include <nlohmann/json.hpp>

#include "core/models/export/chat_frame.h"
#include "core/tokenizer/characters.h"

namespace lullwork {
namespace {

// Ollama's default context is about this long.
constexpr int64_t usual_ollama_context = 4096;

// Go reads a JSON string as the same text. No raw quote is left that could end the Modelfile's own quotes.
std::string go_literal(const std::string& text) {
  const std::string quoted = to_text(Json(text));
  return formatted("{{{{ \"{}\" }}}}", with_all_replaced(quoted.substr(1, quoted.size() - 2), "\\\"", "\\x22"));
}

std::string go_template(const ChatFrame& frame) {
  return "{{ if .System }}" + go_literal(frame.before_system) + "{{ .System }}" + go_literal(frame.system_to_user) +
         "{{ else }}" + go_literal(frame.before_user) +
         "{{ end }}\n{{- range $i, $turn := .Messages }}{{ $last := eq (len (slice $.Messages $i)) 1 }}\n" +
         "{{- if eq .Role \"assistant\" }}{{ .Content }}{{ if not $last }}" + go_literal(frame.answer_to_user) +
         "{{ end }}\n" + "{{- else if ne .Role \"system\" }}{{ .Content }}{{ if $last }}" +
         go_literal(frame.before_new_answer) + "{{ else }}" + go_literal(frame.user_to_answer) +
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
  if (const std::optional<ChatFrame> frame = exact_chat_frame(tokenizer)) {
    text += "TEMPLATE \"\"\"" + go_template(*frame) + "\"\"\"\n";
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
