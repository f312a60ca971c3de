#include "core/owner/project/settings.h"

#include <algorithm>
#include <charconv>
#include <numeric>
#include <utility>

#include "core/base/error.h"
#include "core/base/version.h"
#include "core/owner/project/method_settings.h"
#include "core/owner/project/server_needs.h"
#include "core/protocol/invite_message.h"
#include "core/protocol/mirrors.h"

namespace lullwork {
namespace {

void assign(const Setting& setting, std::string* place, const std::string& text) {
  const auto bytes = static_cast<double>(text.size());
  if (bytes < setting.least || bytes > setting.most || printable(text) != text ||
      text.find('\n') != std::string::npos) {
    fail("{} must be one line of text, of {} to {} bytes.", setting.key, setting.least, setting.most);
  }
  *place = text;
}

template <class Number>
void assign(const Setting& setting, Number* place, const std::string& text) {
  // Whole numbers are read like the others, so that 2e6 and 2_000_000 work.
  std::string digits = text;
  std::erase(digits, '_');
  double number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  const bool valid = error == std::errc() && end == digits.data() + digits.size() && number >= setting.least &&
                     number <= setting.most && static_cast<double>(static_cast<Number>(number)) == number;
  if (!valid) {
    fail("{} must be a {} from {} to {}, not \"{}\".", setting.key,
         std::is_integral_v<Number> ? "whole number" : "number", static_cast<Number>(setting.least),
         static_cast<Number>(setting.most), printable(text));
  }
  *place = static_cast<Number>(number);
}

std::vector<Setting> general_settings(ProjectSettings& settings) {
  return {
      {"name", &settings.name, 1, 200, changeable, "What volunteers see"},
      {"owner", &settings.about.owner, 0, max_label_bytes, changeable, "Who runs the project, shown before joining"},
      {"description", &settings.about.description, 0, max_description_bytes, changeable,
       "What it trains, and what for"},
      {"licence", &settings.about.licence, 0, max_label_bytes, changeable, "Under which the model will be released"},
      {"app_url", &settings.about.app_url, 0, max_label_bytes, changeable, "Where invites send people for Lullwork"},
      {"oldest_client", &settings.oldest_client, 0, 32, changeable,
       "Older versions are told to update, as in \"1.2.0\""},
      {"method", &settings.method, 1, 64, fixed, "How the work is split"},
      {"seed", &settings.seed, 0, 4294967295, fixed, "Of the first weights and the order of the rows"},
      {"tokens", &settings.tokens, 1, 1e14, fixed, "How many to train on, rounded up to a whole step"},
      {"volunteers", &settings.volunteers, 1, 1024, changeable, "The crowd that the first round leaves room for"},
  };
}

std::vector<Setting> model_settings(ProjectSettings& settings) {
  ModelShape& model = settings.model;
  if (settings.base_model.empty()) {
    return {
        {"preset", &settings.preset, 1, 64, fixed, "Where the model and the recipe came from"},
        {"model.vocabulary", &model.vocabulary, 256, 1 << 20, fixed,
         "At least the tokenizer's tokens; the most to learn"},
        {"model.context", &model.context, 2, 1 << 17, fixed, "Tokens in a row"},
        {"model.layers", &model.layers, 1, 256, fixed, "Blocks of attention and feed-forward"},
        {"model.width", &model.width, 2, 1 << 15, fixed, "A multiple of twice the heads"},
        {"model.heads", &model.heads, 1, 256, fixed, "Of attention"},
        {"model.feed_forward", &model.feed_forward, 1, 1 << 17, fixed, "Width of the feed-forward part"},
        {"model.rope_base", &model.rope_base, 1, 1e12, fixed, "Of the rotary positions"},
        {"model.norm_epsilon", &model.norm_epsilon, 1e-12, 1, fixed, "Of RMSNorm"},
    };
  }
  std::vector<Setting> all = {{"model.source", &settings.base_model, 1, 256, fixed, "The pretrained model"},
                              {"model.context", &model.context, 2, 1 << 17, fixed, "Tokens in a row"}};
  if (model.has_adapter()) {
    all.push_back({"lora.rank", &model.adapter.rank, 1, 1024, fixed, "More can learn more, and sends more"});
    all.push_back({"lora.alpha", &model.adapter.alpha, 1e-3, 1e6, fixed, "The adapter counts alpha / rank times"});
  }
  return all;
}

std::vector<Setting> recipe_settings(ProjectSettings& settings) {
  Recipe& recipe = settings.recipe;
  OptimiserSettings& optimiser = recipe.optimiser;
  std::vector<Setting> all = {
      {"recipe.steps", &recipe.steps, 1, 1000, fixed, "In each unit; long units learn worse"},
      {"recipe.rows_per_step", &recipe.rows_per_step, 1, 65536, fixed,
       settings.trains_experts() ? "Of each expert" : "Of the whole crowd together"},
      {"recipe.min_rows", &recipe.min_rows, 1, 65536, changeable, "The fewest rows a step in one unit"},
      {"recipe.warmup_steps", &recipe.warmup_steps, 0, 1e9, changeable,
       "In which the rates rise, at the project's start"},
      {"recipe.decay_share", &recipe.decay_share, 0, 1, changeable, "Of the steps, in which the rates fall to zero"},
      {"recipe.ramp_steps", &recipe.ramp_steps, 0, 1000, changeable, "In which the rates rise, in each unit"},
      {"recipe.muon_rate", &optimiser.muon_rate, 0, 10, changeable, "Muon trains the matrices inside the layers"},
      {"recipe.muon_momentum", &optimiser.muon_momentum, 0, 0.9999, changeable, "Nesterov"},
      {"recipe.muon_decay", &optimiser.muon_decay, 0, 10, changeable, "Weight decay"},
      {"recipe.adam_rate", &optimiser.adam_rate, 0, 10, changeable, "AdamW trains the rest"},
      {"recipe.adam_beta1", &optimiser.adam_beta1, 0, 0.9999, changeable, "For the gradient's mean"},
      {"recipe.adam_beta2", &optimiser.adam_beta2, 0, 0.9999, changeable, "For its mean square"},
      {"recipe.adam_decay", &optimiser.adam_decay, 0, 10, changeable, "Weight decay, which spares the norms"},
      {"recipe.gradient_clip", &optimiser.gradient_clip, 1e-6, 1e6, changeable,
       "The largest norm of a step's gradient"},
      {"recipe.outer_rate", &recipe.outer_rate, 0, 10, changeable, "Of the step after each round"},
      {"recipe.outer_momentum", &recipe.outer_momentum, 0, 0.9999, changeable, "Nesterov"},
      {"recipe.sample_rows", &recipe.sample_rows, 1, 1e6, changeable,
       "How many held-out rows each point of the loss curve is measured on; it stays as it is once the project has "
       "been served"}};
  std::erase_if(all, [&](const Setting& setting) { return !method_reads(settings, setting.key); });
  if (settings.base_model.empty())
    all.insert(all.begin(), {"recipe.deviation", &recipe.deviation, 1e-6, 1, fixed, "Of the first weights"});
  return all;
}

std::vector<Setting> server_settings(ProjectSettings& settings) {
  return {
      {"server.seats", &settings.seats.seats, 0, max_seats, changeable, "Devices at work at once; 0 suits the recipe"},
      {"server.seat_rounds", &settings.seats.rounds, 1, 1e9, changeable, "Before a seat goes to somebody who waits"},
      {"server.disk_gb", &settings.disk_gb, 0.001, 1e9, changeable, "The oldest rounds are deleted to keep to it"},
      {"server.lease_seconds", &settings.lease_seconds, 0.5, 86400, changeable,
       "Without progress, before a unit is cut again"},
      {"server.uplink_mbit", &settings.uplink_mbit, 0.01, 1e6, changeable, "How fast your line sends, for the plan"},
      {"server.mirrors", &settings.mirrors, 0, 4096, changeable, "HTTPS prefixes that serve the blobs too"},
      {"server.requests_per_key", &settings.request_limits.per_key, 1, 1e9, changeable, "A second, from one volunteer"},
      {"server.requests_per_address", &settings.request_limits.per_address, 1, 1e9, changeable,
       "A second, from one address"},
      {"server.sample_prompt", &settings.sample_prompt, 0, 200, changeable,
       "What the public sample continues or answers"},
      {"storage.bucket", &settings.bucket.url, 0, max_mirror_bytes, changeable, "Of an S3 store, to carry the traffic"},
      {"storage.region", &settings.bucket.region, 1, 64, changeable, "As the store calls it"}};
}

std::vector<Setting> trust_settings(ProjectSettings& settings) {
  TrustRules& trust = settings.trust;
  return {
      {"trust.checks", &settings.checks, 1, 64, changeable, "on; or off, if you trust every volunteer and every card"},
      {"trust.probation_units", &trust.probation_units, 1, 1000, changeable, "Audits that a newcomer must pass"},
      {"trust.audit_share", &trust.audit_share, 0.05, 1, changeable, "Of trusted volunteers' units"},
      {"trust.newcomers_share", &trust.newcomers_share, 0, 1, changeable,
       "Of a round, while two trusted volunteers are at work"},
      {"trust.replay_seconds", &trust.replay_seconds, 0, 1e6, changeable,
       "The most that this server spends on one replay"},
      {"trust.referee_hours", &trust.referee_hours, 0.001, 1e4, changeable, "That an audit waits for its replay"},
      {"trust.quarantine_hours", &trust.quarantine_hours, 0, 1e5, changeable, "After a failed audit"}};
}

// Letters added, dropped or changed.
size_t edit_distance(std::string_view one, std::string_view other) {
  std::vector<size_t> row(other.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : one) {
    size_t diagonal = row[0]++;
    for (size_t at = 1; at < row.size(); ++at) {
      const size_t changed = diagonal + (letter == other[at - 1] ? 0 : 1);
      diagonal = std::exchange(row[at], std::min({changed, row[at] + 1, row[at - 1] + 1}));
    }
  }
  return row.back();
}

// A key in the wrong section is near too.
std::string suggestion(std::string_view typed, const std::vector<std::string>& keys) {
  const auto last_part = [](std::string_view key) { return key.substr(key.rfind('.') + 1); };
  const auto distance = [&](std::string_view key) {
    return std::min(edit_distance(typed, key), 1 + edit_distance(last_part(typed), last_part(key)));
  };
  const std::string& nearest = *std::ranges::min_element(keys, {}, distance);
  if (distance(nearest) <= 2 + (last_part(typed).size() / 8)) return formatted("Did you mean \"{}\"?", nearest);
  return formatted("The settings are: {}.", joined(keys, ", "));
}

}  // namespace

std::string Setting::get() const {
  return std::visit([](const auto* place) { return formatted("{}", *place); }, value);
}

void Setting::set(const std::string& text) const {
  std::visit([&](auto* place) { assign(*this, place, text); }, value);
}

std::vector<Setting> all_settings(ProjectSettings& settings) {
  std::vector<Setting> all;
  for (const auto part :
       {general_settings, model_settings, method_settings, recipe_settings, server_settings, trust_settings}) {
    std::ranges::copy(part(settings), std::back_inserter(all));
  }
  return all;
}

Setting find_setting(ProjectSettings& settings, std::string_view key) {
  const std::string typed = lower_case(trimmed(key).substr(0, 80));
  std::vector<std::string> keys;
  for (const Setting& setting : all_settings(settings)) {
    if (setting.key == typed) return setting;
    keys.emplace_back(setting.key);
  }
  fail("There is no setting \"{}\". {}", printable(key.substr(0, 80)), suggestion(typed, keys));
}

void validate(const ProjectSettings& settings) {
  validate(settings.model);
  parse_mirrors(settings.mirrors);
  parse_bucket(settings.bucket.url);
  validate_method(settings);
  if (!settings.about.app_url.empty() && !is_app_url(settings.about.app_url))
    fail("app_url must be an address that begins with https://, and has no space, quote or #.");
  if (!settings.oldest_client.empty() && !is_version(settings.oldest_client))
    fail("oldest_client must be a version such as \"{}\", not \"{}\".", this_version(), settings.oldest_client);
  if (settings.checks != "on" && settings.checks != "off") fail("trust.checks must be \"on\" or \"off\".");
  if (const Recipe recipe = settings.round_recipe(); recipe.min_rows > recipe.rows_per_step) {
    fail("recipe.min_rows ({}) cannot exceed recipe.rows_per_step ({}): a unit is a part of a round.", recipe.min_rows,
         recipe.rows_per_step);
  }
  // Or a slip of the finger would delete all old rounds, and the project would still not fit.
  if (const ServerNeeds needs = needs_of_server(settings); needs.least_bytes > needs.quota_bytes) {
    fail(
        "server.disk_gb is {}, and this model with {} seats needs {} besides its data. Raise it, or lower "
        "server.seats.",
        settings.disk_gb, needs.seats, as_size(needs.least_bytes));
  }
}

}  // namespace lullwork
