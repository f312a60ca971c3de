#include "core/models/export/model_card.h"

#include <algorithm>
#include <ranges>

#include "core/base/text/plain_text.h"
#include "core/base/text/text.h"

namespace lullwork {
namespace {

constexpr size_t max_line_bytes = 1 << 16;

// The hub refuses a card whose licence it does not know.
constexpr std::string_view known_licences =
    " afl-3.0 agpl-3.0 apache-2.0 artistic-2.0 bigscience-openrail-m bsd bsd-2-clause bsd-3-clause cc-by-2.0 cc-by-3.0"
    " cc-by-4.0 cc-by-nc-4.0 cc-by-nc-nd-4.0 cc-by-nc-sa-4.0 cc-by-nd-4.0 cc-by-sa-3.0 cc-by-sa-4.0 cc0-1.0"
    " creativeml-openrail-m epl-2.0 eupl-1.2 gpl-2.0 gpl-3.0 isc lgpl-2.1 lgpl-3.0 llama2 llama3 llama3.1 llama3.2"
    " llama3.3 mit mpl-2.0 odc-by openrail unlicense wtfpl zlib ";

bool is_one_of(char letter, std::string_view letters) { return letters.find(letter) != std::string_view::npos; }

// Only such a name goes into the front matter, so no text from outside needs escaping there.
bool is_hub_model(std::string_view name) {
  return std::ranges::count(name, '/') == 1 && !name.starts_with('.') && !name.starts_with('/') &&
         lower_case(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_./") == std::string::npos;
}

// Returns the text as one line that Markdown shows literally, in a paragraph or in a table.
std::string escaped(std::string_view text) {
  const std::string plain = plain_name(text, max_line_bytes);
  const size_t leading_digits = plain.find_first_not_of("0123456789");
  std::string line;
  for (size_t i = 0; i < plain.size(); ++i) {
    const char letter = plain[i];
    const bool opens_list_or_rule = i == leading_digits && is_one_of(letter, i == 0 ? "-+=" : ".)");
    const bool opens_address = letter == '.' && i >= 3 && lower_case(plain.substr(i - 3, 3)) == "www";
    if (opens_list_or_rule || opens_address || is_one_of(letter, "\\`*_[]<>|#&~$:@")) line += '\\';
    line += letter;
  }
  return line;
}

std::string escaped_lines(std::string_view text) {
  std::vector<std::string> lines;
  for (const auto line : std::views::split(text, '\n')) lines.push_back(escaped({line.begin(), line.end()}));
  return std::string(trimmed(joined(lines, "\n")));
}

std::string front_matter(const TrainedModel& model, ExportFormat format) {
  const ModelCardInfo& card_info = model.card_info;
  std::string yaml = "---\n";
  if (const std::string licence = licence_identifier(card_info); !licence.empty()) yaml += "license: " + licence + "\n";
  if (is_hub_model(card_info.base_model) && !model.shape.is_mixture() && card_info.origin_sentence.empty()) {
    yaml += formatted("base_model: \"{}\"\nbase_model_relation: {}\n", card_info.base_model,
                      format == ExportFormat::peft ? "adapter" : "finetune");
  }
  if (format != ExportFormat::gguf) {
    yaml += formatted("library_name: {}\n", format == ExportFormat::peft ? "peft" : "transformers");
  }
  yaml += "pipeline_tag: text-generation\ntags:\n- lullwork\n- volunteer-computing\n";
  if (model.shape.has_adapter()) yaml += "- lora\n";
  if (model.shape.adapter.quantised_base) yaml += "- qlora\n";
  return yaml + "---";
}

std::string origin(const TrainedModel& model, ExportFormat format) {
  std::string text = "Volunteers trained this model with Lullwork on their own PCs";
  if (model.card_info.base_model.empty()) return text + ", from scratch.";
  if (std::string sentence = model.card_info.origin_sentence; !sentence.empty()) {
    constexpr std::string_view placeholder = "{base}";
    if (const size_t start = sentence.find(placeholder); start != std::string::npos)
      sentence.replace(start, placeholder.size(), escaped(model.card_info.base_model));
    return sentence;
  }
  text += ", starting from " + escaped(model.card_info.base_model) + ".";
  const Adapter& adapter = model.shape.adapter;
  if (!model.shape.has_adapter()) return text + " They trained all of its weights.";
  text += formatted(" They trained a LoRA adapter of rank {} and alpha {}", adapter.rank, adapter.alpha);
  if (adapter.quantised_base) text += " on a 4-bit copy of that model";
  if (format != ExportFormat::peft) {
    return text + (adapter.quantised_base ? ", and it is merged into that copy here." : ", which is merged in here.");
  }
  text += ". This folder holds the adapter alone.";
  if (adapter.quantised_base) text += " On the original weights its results differ a little from the loss below.";
  return text;
}

std::string training_table(const TrainedModel& model) {
  const ModelCardInfo& card_info = model.card_info;
  std::string table = "| Setting or result | Value |\n|---|---|";
  const auto add = [&](std::string_view label, const std::string& value) {
    if (!value.empty()) table += formatted("\n| {} | {} |", label, value);
  };
  const auto loss = [&](std::optional<double> nats) {
    return nats ? formatted("{:.4f} {}", *nats, card_info.is_preference_loss ? "(DPO)" : "nats a token") : "";
  };
  const auto percent = [](std::optional<double> share) { return share ? formatted("{:.1f}%", 100 * *share) : ""; };
  add("Owner", escaped(card_info.about.owner));
  add("Licence", escaped(card_info.about.licence));
  add("Base model", escaped(card_info.base_model));
  add("Base revision", escaped(card_info.base_revision));
  add("Base licence", escaped(card_info.base_licence));
  for (const std::string& address : card_info.data_sets) add("Data set", escaped(address));
  add("Architecture", std::string(model.shape.family->name()));
  add("Weights", with_commas(element_count(model_layout(model.shape))));
  add("Weights trained", with_commas(element_count(trained_layout(model.shape))));
  add("Stored as", model.weight_type == WeightType::f32
                       ? ""
                       : escaped(enum_names(model.weight_type).at(static_cast<size_t>(model.weight_type))));
  add("Method", escaped(card_info.method));
  add("Rounds", with_commas(card_info.round));
  add("Tokens trained on", with_commas(card_info.tokens));
  add("Context in training", with_commas(model.shape.context) + " tokens");
  add("Held-out loss at the start", loss(card_info.first_loss));
  add("Held-out loss", loss(card_info.loss));
  add("Held-out accuracy at the start", percent(card_info.first_accuracy));
  add("Held-out accuracy", percent(card_info.accuracy));
  return table;
}

// Returns an empty text if the model has not been evaluated.
std::string evaluation_section(const std::vector<EvaluationResult>& results) {
  if (results.empty()) return "";
  std::string section =
      "## Evaluation\n\n`lullwork eval` measured these on the fp32 weights. The ranges are 95% confidence "
      "intervals.\n\n"
      "| Data | Metric | Questions | This model | Before training | Gain |\n|---|---|--:|---|---|---|";
  for (const EvaluationResult& result : results) {
    section += formatted("\n| {} | {} | {} | {} | {} | {} |", escaped(result.data), escaped(result.metric),
                         with_commas(result.questions), as_accuracy(result.model),
                         result.base ? as_accuracy(*result.base) : "", result.gain ? as_gain(*result.gain) : "");
  }
  return section;
}

std::string usage(ExportFormat format) {
  if (format == ExportFormat::gguf) return "```sh\nllama-completion --model FILE --prompt \"Once upon a time\"\n```";
  // PEFT would stop at the base's end tokens, which need not include the one that this adapter ends its answers with.
  const char* const load_model =
      format == ExportFormat::peft
          ? "from peft import AutoPeftModelForCausalLM\nfrom transformers import AutoTokenizer, GenerationConfig\n\n"
            "model = AutoPeftModelForCausalLM.from_pretrained(FOLDER)\n"
            "model.generation_config = GenerationConfig.from_pretrained(FOLDER)"
          : "from transformers import AutoModelForCausalLM, AutoTokenizer\n\n"
            "model = AutoModelForCausalLM.from_pretrained(FOLDER)";
  return formatted("```python\n{}\ntokenizer = AutoTokenizer.from_pretrained(FOLDER)\n```", load_model);
}

std::string volunteer_table(const std::vector<Credit>& volunteers) {
  std::string table = "| Volunteer | Team | Tokens |\n|---|---|--:|";
  for (const Credit& credit : volunteers) {
    const std::string name = escaped(credit.name);
    table += formatted("\n| {} | {} | {} |", name.empty() ? "(no name)" : name, escaped(credit.team),
                       with_commas(credit.tokens));
  }
  return table;
}

// Returns an empty text if nobody is in a team.
std::string team_table(const std::vector<Credit>& volunteers) {
  struct Team {
    std::string name;
    int64_t members = 0;
    int64_t tokens = 0;
  };
  std::map<std::string, Team> by_name;
  for (const Credit& credit : volunteers) {
    const std::string name = escaped(credit.team);
    if (name.empty()) continue;
    Team& team = by_name.try_emplace(lower_case(name), Team{name}).first->second;
    ++team.members;
    team.tokens += credit.tokens;
  }
  if (by_name.empty()) return "";
  std::vector<std::pair<std::string, Team>> teams(by_name.begin(), by_name.end());
  std::ranges::stable_sort(teams, std::greater(), [](const auto& team) { return team.second.tokens; });
  std::string table = "| Team | Volunteers | Tokens |\n|---|--:|--:|";
  for (const auto& [key, team] : teams) {
    table += formatted("\n| {} | {} | {} |", team.name, with_commas(team.members), with_commas(team.tokens));
  }
  return table;
}

std::string with_credits(std::vector<std::string> blocks, const ModelCardInfo& card_info) {
  if (!card_info.volunteers.empty()) {
    blocks.insert(blocks.end(), {"## Volunteers", "These people gave their PCs' time. Thank you.",
                                 volunteer_table(card_info.volunteers), team_table(card_info.volunteers)});
  }
  std::erase(blocks, "");
  return joined(blocks, "\n\n") + "\n";
}

}  // namespace

std::string licence_identifier(const ModelCardInfo& card_info) {
  std::string licence = lower_case(plain_name(card_info.about.licence, max_line_bytes));
  if (licence.empty()) licence = lower_case(plain_name(card_info.base_licence, max_line_bytes));
  if (licence.empty()) return "";
  std::ranges::replace(licence, ' ', '-');
  return known_licences.find(" " + licence + " ") == std::string_view::npos ? "other" : licence;
}

std::string model_card(const TrainedModel& model, ExportFormat format) {
  const ModelCardInfo& card_info = model.card_info;
  return with_credits({front_matter(model, format), "# " + escaped(card_info.name),
                       escaped_lines(card_info.about.description), origin(model, format), "## Use", usage(format),
                       "## Training", training_table(model), evaluation_section(card_info.evaluations)},
                      card_info);
}

std::string experts_card(const TrainedModel& model, const std::vector<std::vector<std::string>>& words) {
  const ModelCardInfo& card_info = model.card_info;
  std::string table = "| Folder | Telling words |\n|---|---|";
  for (size_t i = 0; i < words.size(); ++i)
    table += formatted("\n| expert-{} | {} |", i + 1, escaped(joined(words[i], ", ")));
  const std::string use = formatted(
      "Each folder holds one expert, which {} loads by itself. Lullwork chooses among them by the text:\n\n"
      "```sh\nlullwork generate FOLDER --prompt \"Once upon a time\"\n```",
      model.shape.has_adapter() ? "PEFT" : "transformers");
  return with_credits({"# " + escaped(card_info.name), escaped_lines(card_info.about.description),
                       formatted("Volunteers trained these {} experts with Lullwork on their own PCs.", words.size()),
                       "## Use", use, table, "## Training", training_table(model)},
                      card_info);
}

std::string merge_card(const std::vector<std::string>& parents, const std::vector<MergeParameters>& shares,
                       const std::string& base, const MergeRule& rule) {
  std::string card =
      formatted("---\ntags:\n- lullwork\n- merge\n---\n\n# A merge\n\nLullwork merged these models by {}",
                escaped(name_of(rule.method)));
  if (rule.method != MergeMethod::average)
    card += formatted(", over the base {}, at scale {}", escaped(base), rule.scale);
  card += ". Their licences hold for it too.\n\n| Model | Weight | Density |\n|---|--:|--:|\n";
  for (size_t i = 0; i < parents.size(); ++i)
    card += formatted("| {} | {} | {} |\n", escaped(parents[i]), shares[i].weight, shares[i].density);
  return card;
}

}  // namespace lullwork
