#include "core/owner/project/live_method.h"

#include <algorithm>

#include "core/crypto/sha256.h"

namespace lullwork {

bool is_live_setting(std::string_view key) {
  constexpr std::array keys = {"recipe.muon_rate",
                               "recipe.adam_rate",
                               "recipe.outer_rate",
                               "recipe.muon_decay",
                               "recipe.adam_decay",
                               "recipe.warmup_steps",
                               "recipe.decay_share",
                               "recipe.patience",
                               "recipe.gradient_clip",
                               "server.webhook",
                               "owner",
                               "description",
                               "licence",
                               "news",
                               "community_url"};
  return std::ranges::count(keys, key) > 0;
}

LiveMethod::LiveMethod(const ProjectFolder& project, MethodConfig config, Log log)
    : folder_(std::filesystem::absolute(project.path())),
      log_(std::move(log)),
      settings_(project.settings()),
      config_(std::move(config)),
      inputs_(project.input_blobs()),
      method_(settings_.method->make(config_)) {
  settings_.recipe = config_.recipe;
}

LiveMethod::FileStamp LiveMethod::FileStamp::of(const Path& file) {
  std::error_code missing;
  const std::filesystem::file_time_type written = std::filesystem::last_write_time(file, missing);
  if (missing) return {};
  return {written, size_or_zero(file),
          written > std::filesystem::file_time_type::clock::now() - std::chrono::seconds(3)};
}

void LiveMethod::take_changes(const ProjectFolder& project) const {
  ProjectSettings edited = project.settings();
  const std::vector<Setting> wanted = all_settings(edited);
  for (const Setting& setting : all_settings(settings_)) {
    if (!is_live_setting(setting.key())) continue;
    const std::string text = find_setting(wanted, setting.key()).text();
    if (text == setting.text()) continue;
    // A webhook's URL is a secret.
    if (!setting.is_text()) log_(formatted("{} has changed from {} to {}.", setting.key(), setting.text(), text));
    setting.set_from_text(text);
  }
  config_.recipe = settings_.recipe;
  config_.training = project.data().training;
  config_.held_out = project.data().held_out;
  config_.held_out_sources = project.data().sources;
  inputs_ = project.input_blobs();
  method_ = settings_.method->make(config_);
  try {
    icon_ = project.icon();
  } catch (const Error& error) {
    icon_.clear();
    log_(formatted("{} The project is shown without an icon.", error.what()));
  }
  settings_.about.icon = icon_.empty() ? Hash() : sha256(icon_);
}

void LiveMethod::follow_folder() const {
  const std::array stamps = {FileStamp::of(ProjectFolder::settings_in(folder_)),
                             FileStamp::of(ProjectFolder::prepared_in(folder_)),
                             FileStamp::of(ProjectFolder::icon_in(folder_))};
  if (std::exchange(stamps_, stamps) == stamps) return;
  try {
    take_changes(ProjectFolder(folder_));
  } catch (const Error& error) {
    log_(formatted("{} The server keeps the settings that it has.", error.what()));
  }
}

std::shared_ptr<const Method> LiveMethod::current() const {
  const std::scoped_lock lock(mutex_);
  follow_folder();
  return method_;
}

std::string LiveMethod::describe_input(const Hash& hash) const {
  const std::scoped_lock lock(mutex_);
  follow_folder();
  return inputs_.contains(hash) ? inputs_.at(hash) : "";
}

About LiveMethod::about() const {
  const std::scoped_lock lock(mutex_);
  follow_folder();
  return settings_.about;
}

std::string LiveMethod::icon() const {
  const std::scoped_lock lock(mutex_);
  follow_folder();
  return icon_;
}

Decision LiveMethod::decide(const std::string& state, const Event& event, double now) const {
  return current()->decide(state, event, now);
}

std::vector<Hash> LiveMethod::upcoming_shards(const std::string& state, const Job& job) const {
  return current()->upcoming_shards(state, job);
}

void LiveMethod::describe(const std::string& state, ProjectStatus& status) const { current()->describe(state, status); }

bool LiveMethod::deltas_agree() const { return current()->deltas_agree(); }

bool LiveMethod::splits_units() const { return current()->splits_units(); }

bool LiveMethod::can_be_drafted() const { return current()->can_be_drafted(); }

std::optional<ExpectedAggregation> LiveMethod::expected_aggregation(const std::string& state) const {
  return current()->expected_aggregation(state);
}

std::vector<Hash> LiveMethod::weights_at(const std::string& state, int64_t round) const {
  return current()->weights_at(state, round);
}

std::vector<Hash> LiveMethod::stored_answers(const std::string& state) const {
  return current()->stored_answers(state);
}

StateBlobs LiveMethod::blobs_in(const std::string& state) const { return current()->blobs_in(state); }

}  // namespace lullwork
