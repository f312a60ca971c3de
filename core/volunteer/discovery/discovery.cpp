#include "core/volunteer/discovery/discovery.h"

#include <utility>

#include "core/base/version.h"
#include "core/volunteer/discovery/list_fetcher.h"
#include "core/volunteer/discovery/project_fit.h"

namespace lullwork {
namespace {

constexpr double errand_seconds = 5;
constexpr double list_stale_seconds = 1800;
// The network is often not up yet when the app starts at login.
constexpr double retry_seconds = 300;
// A list of projects that are all offline must not be joined whole within a minute.
constexpr double seconds_between_joins = 600;
constexpr double seconds_between_version_checks = 86'400;

}  // namespace

void Discovery::start() {
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

void Discovery::describe(VolunteerView& view) const {
  const std::scoped_lock lock(mutex_);
  for (const std::string& address : view.preferences.project_lists) {
    ListView& list = view.lists.emplace_back(lists_.contains(address) ? lists_.at(address).view : ListView{address});
    list.is_loading = list.is_loading || wanted_refresh_ == ListRefresh::all;
  }
  if (view.preferences.check_for_updates) view.newer_version = newer_version_;
}

void Discovery::refresh_lists(ListRefresh which) {
  const std::scoped_lock lock(mutex_);
  wanted_refresh_ = std::max(wanted_refresh_.value_or(which), which);
  wake();
}

void Discovery::run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    std::unique_lock lock(mutex_);
    const std::optional<ListRefresh> refresh = std::exchange(wanted_refresh_, std::nullopt);
    const Preferences preferences = volunteer_.settings.current();
    if (refresh == ListRefresh::all) {
      for (const std::string& address : preferences.project_lists)
        lists_.try_emplace(address, KnownList{{address}}).first->second.view.is_loading = true;
    }
    lock.unlock();
    try {
      if (refresh) {
        for (const std::string& address : preferences.project_lists) update_list(address, *refresh, stop);
      }
      if (preferences.help_whatever_fits && hooks_.may_use_network()) join_if_idle(stop);
      if (preferences.check_for_updates && hooks_.may_use_network()) look_for_new_version(stop);
    } catch (const Stopped&) {
      return;
    } catch (const std::exception& error) {
      volunteer_.log(error.what());
    }
    wake_signal_.wait(
        preferences.help_whatever_fits || preferences.check_for_updates ? errand_seconds : list_stale_seconds, stop);
  }
}

void Discovery::publish(const KnownList& list) {
  {
    const std::scoped_lock lock(mutex_);
    lists_[list.view.address] = list;
  }
  volunteer_.options.on_change();
}

void Discovery::update_list(const std::string& address, ListRefresh which, const std::stop_token& stop) {
  KnownList known = lists_.contains(address) ? lists_.at(address) : KnownList{{address}};
  try {
    const ListAddress parsed = parse_list_address(address);
    const Path folder = volunteer_.home.lists_folder();
    if (std::optional<ProjectList> kept = known.view.list ? std::nullopt : kept_list(parsed, folder))
      known.view.list = std::make_shared<const ProjectList>(std::move(*kept));
    const bool is_stale =
        !known.asked || known.asked->seconds() > (known.view.problem.empty() ? list_stale_seconds : retry_seconds);
    if (which != ListRefresh::all && (!is_stale || (which == ListRefresh::known && !known.view.list))) return;
    known.asked.emplace();
    known.view.is_loading = true;
    publish(known);
    known.view.list =
        std::make_shared<const ProjectList>(fetch_and_keep_list(parsed, folder, volunteer_.web_options(), stop));
    known.view.problem.clear();
  } catch (const Error& error) {
    known.view.problem = error.what();
  }
  known.view.is_loading = false;
  publish(known);
}

void Discovery::join_if_idle(const std::stop_token& stop) {
  const VolunteerView before = hooks_.view();
  const bool is_resting = joined_ && joined_->seconds() < seconds_between_joins;
  if (!before.ready || is_resting || before.preferences.pause != Pause::none || has_something_to_train(before)) return;
  for (const std::string& address : before.preferences.project_lists) update_list(address, ListRefresh::stale, stop);
  std::set<PublicKey> ever_joined;
  for (const auto& [key, name] : volunteer_.history.project_names()) ever_joined.insert(key);
  VolunteerView view = hooks_.view();
  // A list that cannot be fetched may mean that this PC is offline, and then every project looks offline.
  std::erase_if(view.lists, [](const ListView& list) { return !list.problem.empty(); });
  const ListedProject* const chosen = choose_project_to_help(view, ever_joined);
  if (chosen == nullptr || !view.preferences.help_whatever_fits) return;
  volunteer_.log(formatted("Joining \"{}\", which fits this PC.", chosen->status.name));
  joined_.emplace();
  hooks_.join(*chosen);
}

void Discovery::look_for_new_version(const std::stop_token& stop) {
  const std::string& address = volunteer_.options.version_file;
  const double pause = version_was_answered_ ? seconds_between_version_checks : retry_seconds;
  if (address.empty() || (version_asked_ && version_asked_->seconds() < pause)) return;
  version_asked_.emplace();
  version_was_answered_ = false;
  const WebResponse response =
      WebClient(volunteer_.web_options()).get({.url = address, .max_response_bytes = 100}, stop);
  version_was_answered_ = true;
  const std::string version(trimmed(response.body));
  if (!response.succeeded() || !is_older(this_version(), version)) return;
  {
    const std::scoped_lock lock(mutex_);
    newer_version_ = version;
  }
  volunteer_.options.on_change();
}

}  // namespace lullwork
