#include "core/owner/admin/backup.h"

#include <algorithm>
#include <chrono>

#include "core/base/binary.h"
#include "core/base/files/durable_files.h"
#include "core/coordinator/health/rebuild.h"
#include "core/crypto/sha256.h"
#include "core/methods/catalogue.h"
#include "core/owner/admin/backup_file.h"
#include "core/owner/project/project_folder.h"

namespace lullwork {
namespace {
namespace fs = std::filesystem;

constexpr std::string_view extension = ".lullwork-backup";

// Name in the backup -> where its bytes are.
using Sources = std::map<std::string, Path>;

Path dated_file(const Path& folder, const Path& project) {
  LocalTime now = local_time(unix_time());
  std::erase(now.time_of_day, ':');
  const std::string stem = formatted("{}-{}-{}", full_path(project).filename().string(), now.day, now.time_of_day);
  Path file = folder / formatted("{}{}", stem, extension);
  for (int copy = 2; fs::exists(file); ++copy) file = folder / formatted("{}_{}{}", stem, copy, extension);
  return file;
}

Path choose_file(const Path& project, const Path& target) {
  if (target.empty()) fail<UsageError>("The backup's name is empty.");
  Path file = fs::is_directory(target) || !target.has_filename() ? dated_file(target, project) : target;
  if (fs::exists(file)) fail("{} already exists. Choose another name, or a folder.", file.string());
  const Path inside = full_path(file).lexically_relative(full_path(project));
  if (!inside.empty() && *inside.begin() != "..")
    fail("{} lies inside the project. Keep backups elsewhere, best on another disk.", target.string());
  return file;
}

// Gives each blob a second name, which keeps it when the server retires it. A disk without hard links gets copies. On a
// full disk neither works, and the blobs are read where they lie.
class PinnedBlobs {
 public:
  explicit PinnedBlobs(BlobFolder blobs) : blobs_(std::move(blobs)) {
    constexpr int64_t least_room = 1 << 20;
    if (free_bytes_at(blobs_.incoming_folder()) >= least_room) pins_.emplace(blobs_.incoming_folder());
  }

  void pin_all() const {
    if (!pins_) return;
    for (const Path& blob : fs::directory_iterator(blobs_.incoming_folder().parent_path())) {
      const Path pin = pins_->path() / blob.filename();
      if (!is_hex(blob.filename().string(), 32) || fs::exists(pin)) continue;
      std::error_code error;
      const Path real = fs::canonical(blob, error);
      if (!error) fs::create_hard_link(real, pin, error);
      if (error) fs::copy_file(blob, pin, error);
      if (error) fs::remove(pin, error);
    }
  }

  std::set<std::string> hashes() const {
    std::set<std::string> all;
    for (const Path& blob : fs::directory_iterator(blobs_.incoming_folder().parent_path())) {
      if (is_hex(blob.filename().string(), 32)) all.insert(blob.filename().string());
    }
    return all;
  }

  // A server that starts meanwhile deletes the pins.
  Path file_of(const std::string& hash) const {
    return pins_ && fs::exists(pins_->path() / hash) ? pins_->path() / hash : blobs_.path_of(hash);
  }

 private:
  BlobFolder blobs_;
  std::optional<ScratchFolder> pins_;
};

// Every blob that the project's settings or this copy of its ledger name.
std::set<std::string> blobs_named(const ProjectFolder& project, const Ledger& ledger) {
  std::set<std::string> hashes = ledger.blobs().in_use();
  const std::string state = ledger.project().method_state;
  StateBlobs of_method = find_method(project.settings().method)(project.plan())->blobs_in(state);
  hashes.merge(of_method.current);
  hashes.merge(of_method.kept);
  hashes.merge(of_method.open);
  for (const auto& [hash, content] : project.input_blobs()) hashes.insert(hash);
  const PreparedData& data = project.data();
  if (state.empty()) hashes.insert(data.first_parts.begin(), data.first_parts.end());
  if (state.empty()) hashes.insert(data.first_weights);
  return hashes;
}

// The project learns of the loss, so that one old file cannot prevent every later backup.
[[noreturn]] void fail_for_lost_blobs(const ProjectFolder& project, const std::vector<std::string>& hashes) {
  const ProjectSetup setup = project.setup(log_nowhere);
  std::string message =
      formatted("No backup was made, because the blob {} is missing or damaged and cannot be rebuilt.",
                setup.blobs.path_of(hashes.front()).string());
  if (hashes.size() > 1) message += formatted(" Neither can {} more.", hashes.size() - 1);
  bool is_needed = true;
  try {
    Coordinator coordinator(setup, Coordinator::Role::visitor);
    const bool has_started = !Ledger(setup.ledger).project().method_state.empty();
    for (const std::string& hash : has_started ? hashes : std::vector<std::string>()) {
      coordinator.report_damage(hash, 0);
      coordinator.finish_repair(hash, Repair::failed, 0);
    }
    is_needed = !has_started || !coordinator.damaged_blobs().empty();
  } catch (const DiskFull&) {
    is_needed = true;
  }
  fail("{} {}", message,
       is_needed ? "Restore an earlier backup into another folder, and copy the file from there."
                 : "The project can do without that, and has given it up. Run the backup again.");
}

// The ledger with its journals and the blobs are taken apart from the rest. The others belong to one run of a program.
bool is_left_out(const Path& name, const std::string& ledger) {
  const std::string last = name.filename().string();
  if (last.starts_with(".partial-") || last.starts_with(".lullwork-")) return true;
  if (name.parent_path() == "blobs") return last == "incoming" || last == "uploads" || is_hex(last, 32);
  return name == "lock" || name == ledger || name == ledger + "-wal" || name == ledger + "-shm" ||
         name == ledger + "-journal";
}

Sources other_files(const Path& folder, const std::string& ledger) {
  Sources sources;
  for (fs::recursive_directory_iterator at(folder, fs::directory_options::follow_directory_symlink), end; at != end;
       ++at) {
    const Path name = at->path().lexically_relative(folder);
    if (is_left_out(name, ledger)) {
      at.disable_recursion_pending();
    } else if (at->is_regular_file()) {
      sources[name.generic_string()] = at->path();
    }
  }
  return sources;
}

// Counts bytes towards the end.
class Meter {
 public:
  Meter(int64_t total, BackupProgress progress, std::stop_token stop)
      : total_(std::max<int64_t>(1, total)), progress_(std::move(progress)), stop_(std::move(stop)) {}

  void pass(int64_t bytes) {
    if (stop_.stop_requested()) throw Stopped();
    done_ += bytes;
    if (progress_) progress_(std::min(1.0, static_cast<double>(done_) / static_cast<double>(total_)));
  }

 private:
  int64_t total_;
  int64_t done_ = 0;
  BackupProgress progress_;
  std::stop_token stop_;
};

// A damaged snapshot is rebuilt for the backup. Returns the hashes of the blobs that could not be written.
std::vector<std::string> write_blobs(BackupWriter& writer, const std::set<std::string>& hashes,
                                     const PinnedBlobs& pinned,
                                     const std::function<std::optional<std::string>(const std::string&)>& rebuild,
                                     Meter& meter) {
  std::vector<std::string> lost;
  for (const std::string& hash : hashes) {
    const Path file = pinned.file_of(hash);
    std::optional<MappedFile> mapped;
    try {
      mapped.emplace(file);
    } catch (const Error&) {
      // A blob that cannot be read counts as damaged.
      mapped.reset();
    }
    if (mapped && sha256(mapped->bytes()) == hash) {
      writer.add("blobs/" + hash, mapped->bytes());
    } else if (const std::optional<std::string> snapshot = rebuild(hash)) {
      writer.add("blobs/" + hash, *snapshot);
    } else {
      lost.push_back(hash);
    }
    meter.pass(size_or_zero(file));
  }
  return lost;
}

Path only_backup_in(const Path& folder) {
  std::vector<Path> found;
  for (const Path& file : fs::directory_iterator(folder)) {
    if (file.extension() == extension) found.push_back(file);
  }
  if (found.empty()) fail("{} holds no file that ends in {}. Name the backup's file.", folder.string(), extension);
  if (found.size() > 1) {
    fail("{} holds {} backups. Name the one to restore, such as {}.", folder.string(), found.size(),
         std::ranges::max(found).string());
  }
  return found.front();
}

// Copies of a project share no record of what each has issued. The time orders them all the same, because no project
// issues a unit or an epoch in every millisecond.
int64_t unix_milliseconds() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
}

int64_t begin_epoch(const Path& folder) {
  const ProjectSetup setup = ProjectFolder(folder).setup(log_nowhere);
  Coordinator(setup, Coordinator::Role::visitor).begin_epoch(unix_milliseconds());
  return Ledger(setup.ledger).project().epoch;
}

}  // namespace

BackupSummary back_up_project(const Path& folder, const Path& target, const BackupProgress& progress,
                              const std::stop_token& stop) {
  const ProjectFolder project(folder);
  const std::string ledger_name = project.ledger_file().filename().string();
  const Path file = choose_file(folder, target);
  const ScratchFolder staging(fs::absolute(file).parent_path());
  const BlobFolder blobs = ProjectFolder::blobs_in(folder);

  // The server waits for the second pass alone, which finds little to do.
  const PinnedBlobs pinned(blobs);
  pinned.pin_all();
  Ledger::copy(project.ledger_file(), staging.path() / ledger_name, [&] { pinned.pin_all(); });
  const Ledger ledger(staging.path() / ledger_name);
  const std::set<std::string> named = blobs_named(project, ledger);
  // The others, such as a pipeline's first weights in one piece, are taken along if they are sound.
  std::set<std::string> hashes = pinned.hashes();
  hashes.insert(named.begin(), named.end());

  Sources sources = other_files(folder, ledger_name);
  sources[ledger_name] = staging.path() / ledger_name;
  int64_t total = 0;
  for (const auto& [name, source] : sources) total += size_or_zero(source);
  for (const std::string& hash : hashes) total += size_or_zero(pinned.file_of(hash));
  Meter meter(total, progress, stop);
  {
    BackupWriter writer(staging.path() / "backup");
    for (const auto& [name, source] : sources) {
      writer.add(name, MappedFile(source).bytes());
      meter.pass(size_or_zero(source));
    }
    const auto rebuild = [&](const std::string& hash) {
      return rebuild_snapshot(ledger.updates_leading_to(hash), blobs);
    };
    std::vector<std::string> lost = write_blobs(writer, hashes, pinned, rebuild, meter);
    std::erase_if(lost, [&](const std::string& hash) { return !named.contains(hash); });
    if (!lost.empty()) fail_for_lost_blobs(project, lost);
    writer.finish();
  }
  move_durably(staging.path() / "backup", file);
  return {file, std::ssize(BackupReader(file).files()), size_or_zero(file)};
}

RestoreSummary restore_project(const Path& backup, const Path& folder, const BackupProgress& progress,
                               const std::stop_token& stop) {
  const Path file = fs::is_directory(backup) ? only_backup_in(backup) : backup;
  const BackupReader reader(file);
  StagedFolder staged(folder);
  Meter meter(size_or_zero(file), progress, stop);
  for (const BackedUpFile& each : reader.files()) {
    reader.verify(each);
    const Path path = staged.path() / each.name;
    make_folder(path.parent_path());
    write_file_durably(path, each.bytes, Readers::only_this_user);
    meter.pass(std::ssize(each.bytes));
  }
  RestoreSummary summary{{file, std::ssize(reader.files()), size_or_zero(file)}};
  try {
    summary.epoch = begin_epoch(staged.path());
  } catch (const Error& error) {
    fail("Cannot restore {}. {}", file.string(), error.what());
  }
  staged.commit();
  return summary;
}

}  // namespace lullwork
