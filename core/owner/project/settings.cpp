#include "core/owner/project/settings.h"

#include <algorithm>

#include "core/base/error.h"
#include "core/base/settings/setting_kinds.h"
#include "core/base/version.h"
#include "core/net/url.h"
#include "core/owner/project/server_needs.h"
#include "core/protocol/invite_message.h"
#include "core/protocol/mirrors.h"

namespace lullwork {
namespace {

constexpr int64_t billion = 1'000'000'000;

Setting switch_setting(const std::string& key, bool& value, const std::string& help) {
  return choice_setting(
      key, {"on", "off"}, [&value] { return std::string(value ? "on" : "off"); },
      [&value](size_t index) { value = index == 0; }, help);
}

Setting method_setting(AnyMethodSpec& method) {
  // Naming the same method again must not reset its settings.
  const auto choose = [&method](const std::string& name) {
    if (name != method->name()) method = find_method(name);
  };
  return parsed_setting(
      "method", 64, [&method] { return method->name(); }, choose,
      "This method splits the training among the volunteers.");
}

std::vector<Setting> general_settings(ProjectSettings& settings) {
  About& about = settings.about;
  std::vector<Setting> all = {
      text_setting("name", settings.name, 1, 200, "Volunteers see the project under this name."),
      text_setting("owner", about.owner, 0, max_label_bytes,
                   "This tells volunteers who runs the project, before they join."),
      text_setting("description", about.description, 0, max_description_bytes,
                   "This tells volunteers what the project trains, and why."),
      text_setting("licence", about.licence, 0, max_label_bytes, "The model will be released under this licence."),
      text_setting("news", about.news, 0, max_news_bytes, "Volunteers see this news in their window and on the page."),
      text_setting("community_url", about.community_url, 0, max_label_bytes,
                   "Volunteers meet at this address, such as that of a chat server or a forum."),
      text_setting("app_url", about.app_url, 0, max_label_bytes,
                   "Invites send people to this address to download Lullwork."),
      text_setting("oldest_client", settings.oldest_client, 0, 32,
                   "Volunteers with a Lullwork older than this, such as \"1.2.0\", are told to update."),
      method_setting(settings.method).as_fixed(),
      integer_setting("seed", settings.seed, 0, 4'294'967'295,
                      "This number seeds the first weights and the order of the rows.")
          .as_fixed(),
      integer_setting("tokens", settings.tokens, 1, 100'000 * billion,
                      "The project trains on this many tokens, rounded up to a whole step.")
          .as_fixed(),
      integer_setting("volunteers", settings.volunteers, 1, 1024, "You expect this many volunteers."),
  };
  if (settings.method->traits().averages_deltas) {
    all.push_back(integer_or_zero_setting(
        "devices", settings.devices, 1, 1024,
        "The rounds are sized for this many devices at once. With 0, they are sized for all expected volunteers."));
  }
  return all;
}

Setting context_setting(ModelShape& model) {
  return integer_setting("model.context", model.context, 2, 1 << 17, "Each row of training data has this many tokens.");
}

std::vector<Setting> preset_model_settings(ProjectSettings& settings) {
  ModelShape& model = settings.model;
  return {
      text_setting("preset", settings.preset, 1, 64, "The model and the recipe came from this preset."),
      integer_setting("model.vocabulary", model.vocabulary, 256, 1 << 20,
                      "The model has room for this many different tokens, and its tokenizer may have no more."),
      context_setting(model),
      integer_setting("model.layers", model.layers, 1, 256, "The model has this many transformer layers."),
      integer_setting("model.width", model.width, 2, 1 << 15,
                      "This is the hidden size, which must be a multiple of twice the number of heads."),
      integer_setting("model.heads", model.heads, 1, 256, "Each layer has this many attention heads."),
      integer_setting("model.feed_forward", model.feed_forward, 1, 1 << 17,
                      "This is the inner width of each feed-forward block."),
      number_setting("model.rope_base", model.rope_base, 1, 1e12,
                     "This is the base of the rotary position embedding (RoPE)."),
      number_setting("model.norm_epsilon", model.norm_epsilon, 1e-12, 1,
                     "RMSNorm adds this number to the mean square."),
  };
}

std::vector<Setting> trained_model_settings(ProjectSettings& settings) {
  ModelShape& model = settings.model;
  std::vector<Setting> all = {
      text_setting("model.source", settings.base_model, 1, 256, "The project starts from this trained model."),
      context_setting(model)};
  if (!model.has_adapter() || !settings.method->traits().trains_weights) return all;
  all.push_back(integer_setting("lora.rank", model.adapter.rank, 1, 1024,
                                "An adapter of a higher rank can learn more, and needs more traffic."));
  all.push_back(number_setting("lora.alpha", model.adapter.alpha, 1e-3, 1e6,
                               "The adapter's output is multiplied by alpha / rank."));
  return all;
}

// Everything about the model is fixed.
std::vector<Setting> model_settings(ProjectSettings& settings) {
  std::vector<Setting> all =
      settings.base_model.empty() ? preset_model_settings(settings) : trained_model_settings(settings);
  for (Setting& setting : all) setting = setting.as_fixed();
  return all;
}

std::vector<Setting> method_settings(ProjectSettings& settings) { return settings.method->settings(); }

std::vector<Setting> settings_of_reward(ProjectSettings& settings) {
  return settings.method->preparation().has_prompts() ? reward_settings(settings.reward) : std::vector<Setting>();
}

std::vector<Setting> mixture_settings(ProjectSettings& settings) {
  if (!settings.model.is_mixture()) return {};
  Mixture& mixture = settings.model.mixture;
  return {
      integer_setting("mixture.experts", mixture.experts, 2, max_mixture_experts, "Each layer has this many experts.")
          .as_fixed(),
      number_setting("mixture.balance", mixture.balance, 0, 10,
                     "This is the weight of the loss that spreads the tokens evenly over the experts.")
          .as_fixed()};
}

std::vector<Setting> recipe_settings(ProjectSettings& settings) {
  Recipe& recipe = settings.recipe;
  OptimiserSettings& optimiser = recipe.optimiser;
  std::vector<Setting> all = {
      integer_setting("recipe.steps", recipe.steps, 1, 1000,
                      "Each unit takes this many optimiser steps. Longer units learn less from each token.")
          .as_fixed(),
      integer_setting(
          "recipe.rows_per_step", recipe.rows_per_step, 1, 65536,
          "This is the batch size of the whole crowd together, or of each expert that is trained separately.")
          .as_fixed(),
      integer_setting("recipe.min_rows", recipe.min_rows, 1, 65536, "No unit has a smaller batch size than this."),
      integer_setting("recipe.warmup_steps", recipe.warmup_steps, 0, billion,
                      "The learning rates rise over this many steps at the start of the project."),
      number_setting("recipe.decay_share", recipe.decay_share, 0, 1,
                     "The learning rates fall to zero over this last share of the steps."),
      integer_setting("recipe.ramp_steps", recipe.ramp_steps, 0, 1000,
                      "The learning rates rise over this many steps at the start of each unit."),
      number_setting("recipe.muon_rate", optimiser.muon_rate, 0, 10,
                     "This is the learning rate of Muon, which trains the matrices inside the layers."),
      number_setting("recipe.muon_momentum", optimiser.muon_momentum, 0, 0.9999, "This is Muon's Nesterov momentum."),
      number_setting("recipe.muon_decay", optimiser.muon_decay, 0, 10, "This is Muon's weight decay."),
      number_setting("recipe.adam_rate", optimiser.adam_rate, 0, 10,
                     "This is the learning rate of AdamW, which trains all other weights."),
      number_setting("recipe.adam_beta1", optimiser.adam_beta1, 0, 0.9999,
                     "AdamW's running mean of the gradient decays by this factor in each step."),
      number_setting("recipe.adam_beta2", optimiser.adam_beta2, 0, 0.9999,
                     "AdamW's running mean of the squared gradient decays by this factor in each step."),
      number_setting("recipe.adam_decay", optimiser.adam_decay, 0, 10,
                     "This is AdamW's weight decay, which is not applied to the norms."),
      number_setting("recipe.gradient_clip", optimiser.gradient_clip, 1e-6, 1e6,
                     "Each step's gradient is clipped to this norm."),
      number_setting("recipe.outer_rate", recipe.outer_rate, 0, 10,
                     "This is the learning rate of the outer optimiser, which takes a step after each round."),
      number_setting("recipe.outer_momentum", recipe.outer_momentum, 0, 0.9999,
                     "This is the outer optimiser's Nesterov momentum."),
      integer_setting("recipe.sample_rows", recipe.sample_rows, 1, 1'000'000,
                      "Each point of the loss curve is measured on this many held-out rows. A change has no effect "
                      "once the project has been served.")};
  if (settings.method->traits().averages_deltas) {
    all.push_back(
        number_setting("recipe.table_rate", optimiser.table_rate, 0, 10,
                       "The embedding and the head take linear steps at this rate. With 0, AdamW trains them."));
    all.push_back(integer_setting("recipe.delta_bits", recipe.delta_bits, 1, 2,
                                  "A delta has this many bits a weight. With 1, it takes a wide crowd to average the "
                                  "noise away."));
    all.push_back(integer_setting("recipe.patience", recipe.patience, 0, billion,
                                  "The project ends once its held-out loss has not improved for this many rounds. "
                                  "With 0, it trains on all its tokens."));
    all.push_back(number_setting("recipe.min_unit_seconds", recipe.min_unit_seconds, 0, 600,
                                 "A device gets enough rows to train for this long, even if others then get none."));
  }
  std::erase_if(all, [&](const Setting& setting) { return !settings.method->uses_recipe_setting(setting.key()); });
  if (settings.base_model.empty()) {
    all.insert(all.begin(), number_setting("recipe.deviation", recipe.deviation, 1e-6, 1,
                                           "The first weights are drawn with this standard deviation.")
                                .as_fixed());
  }
  return all;
}

std::vector<Setting> server_settings(ProjectSettings& settings) {
  return {
      integer_setting("server.seats", settings.seats.seats, 0, max_seats,
                      "This many devices may work at once. With 0, the number is chosen to suit the recipe."),
      integer_setting("server.seat_rounds", settings.seats.rounds, 1, billion,
                      "After this many rounds, a device gives up its seat if another is waiting."),
      number_setting("server.disk_gb", settings.disk_gb, 0.001, 1e9,
                     "The oldest rounds are deleted to keep the project within this many GB."),
      number_setting("server.lease_seconds", settings.lease_seconds, 0.5, 86400,
                     "A unit is handed out again after this many seconds without progress."),
      number_setting("server.uplink_mbit", settings.uplink_mbit, 0.01, 1e6,
                     "The plan assumes that your connection uploads this many Mbit/s."),
      number_setting("server.downlink_mbit", settings.downlink_mbit, 0, 1e6,
                     "The plan assumes that it downloads this many Mbit/s. 0 means five times the uplink."),
      switch_setting("server.sharing", settings.allows_peers,
                     "While this is on, volunteers who agree pass downloads on, and see each other's IP addresses."),
      text_setting("server.mirrors", settings.mirrors, 0, 4096,
                   "Volunteers may also download blobs from these HTTPS prefixes."),
      number_setting("server.requests_per_key", settings.request_limits.per_key, 1, 1e9,
                     "One volunteer may make this many requests a second."),
      number_setting("server.requests_per_address", settings.request_limits.per_address, 1, 1e9,
                     "One network address may make this many requests a second."),
      text_setting("server.sample_prompt", settings.sample_prompt, 0, 200,
                   "The public sample continues or answers this prompt."),
      text_setting("server.webhook", settings.webhook, 0, 2048,
                   "The server posts a message to this URL when the project pauses, diverges or ends."),
      text_setting("storage.bucket", settings.bucket.url, 0, max_mirror_bytes,
                   "The S3 bucket at this URL carries the traffic in place of your server."),
      text_setting("storage.region", settings.bucket.region, 1, 64,
                   "The bucket is in this region, as its provider names it."),
      switch_setting("storage.uploads", settings.bucket.takes_uploads,
                     "While this is on, results and small shards also take the slower way through the bucket.")};
}

std::vector<Setting> trust_settings(ProjectSettings& settings) {
  TrustRules& trust = settings.trust;
  return {switch_setting(
              "trust.checks", trust.checks,
              "Results are checked while this is on. Turn it off only if you trust every volunteer and every GPU."),
          integer_setting("trust.probation_units", trust.probation_units, 1, 1000,
                          "A newcomer must pass this many audits to become trusted."),
          number_setting("trust.audit_share", trust.audit_share, 0.05, 1,
                         "This share of a trusted volunteer's units is audited."),
          number_setting("trust.newcomers_share", trust.newcomers_share, 0, 1,
                         "Newcomers may hold this share of a round while two trusted volunteers are at work."),
          number_setting("trust.replay_seconds", trust.replay_seconds, 0, 1e6,
                         "This server spends at most this many seconds on replaying one unit."),
          number_setting("trust.referee_hours", trust.referee_hours, 0.001, 1e4,
                         "An audit waits at most this many hours for its replay."),
          number_setting("trust.quarantine_hours", trust.quarantine_hours, 0, 1e5,
                         "A volunteer who fails an audit gets no work for this many hours.")};
}

}  // namespace

std::vector<Setting> all_settings(ProjectSettings& settings) {
  std::vector<Setting> all;
  for (const auto section : {general_settings, model_settings, method_settings, settings_of_reward, mixture_settings,
                             recipe_settings, server_settings, trust_settings}) {
    std::ranges::move(section(settings), std::back_inserter(all));
  }
  return all;
}

Setting find_setting(ProjectSettings& settings, std::string_view key) {
  return find_setting(all_settings(settings), key);
}

void validate(const ProjectSettings& settings) {
  validate(settings.model);
  parse_mirrors(settings.mirrors);
  parse_bucket(settings.bucket.url);
  settings.method->validate(settings);
  validate(settings.reward);
  if (!settings.webhook.empty() && Url(settings.webhook).origin().empty())
    fail("server.webhook must be a URL that begins with https:// or http://.");
  for (const auto& [key, url] :
       {std::pair("app_url", settings.about.app_url), {"community_url", settings.about.community_url}}) {
    if (!url.empty() && !is_app_url(url))
      fail("{} must be an address that begins with https://, and has no space, quote or #.", key);
  }
  if (!settings.oldest_client.empty() && !is_version(settings.oldest_client))
    fail("oldest_client must be a version such as \"{}\", not \"{}\".", this_version(), settings.oldest_client);
  if (const Recipe recipe = settings.method->round_recipe(settings.recipe); recipe.min_rows > recipe.rows_per_step) {
    fail("recipe.min_rows ({}) cannot exceed recipe.rows_per_step ({}): a unit is a part of a round.", recipe.min_rows,
         recipe.rows_per_step);
  }
  // Without this check, a mistyped quota would delete all old rounds, and the project would still not fit.
  if (const ServerNeeds needs = needs_of_server(settings); needs.least_bytes > needs.quota_bytes) {
    fail(
        "server.disk_gb is {}, and this model with {} seats needs {} besides its data. Raise it, or lower "
        "server.seats.",
        settings.disk_gb, needs.seats, as_size(needs.least_bytes));
  }
}

}  // namespace lullwork
