#include "core/owner/admin/backup.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <set>

#include "core/base/binary.h"
#include "core/base/files/durable_files.h"
#include "core/coordinator/health/rebuild.h"
#include "core/crypto/sha256.h"
#include "core/owner/admin/backup_file.h"
#include "core/owner/admin/pinned_blobs.h"
#include "core/owner/project/project_folder.h"

namespace lullwork {
namespace {
namespace fs = std::filesystem;

constexpr std::string_view backup_extension = ".lullwork-backup";

// This maps each name in the backup to the file that holds its bytes.
using SourceFiles = std::map<std::string, Path>;

Path dated_file(const Path& folder, const Path& project) {
  LocalTime now = local_time(unix_time());
  std::erase(now.time_of_day, ':');
  const std::string stem = formatted("{}-{}-{}", full_path(project).filename().string(), now.day, now.time_of_day);
  Path file = folder / formatted("{}{}", stem, backup_extension);
  for (int copy = 2; fs::exists(file); ++copy) file = folder / formatted("{}_{}{}", stem, copy, backup_extension);
  return file;
}

Path choose_file(const Path& project, const Path& target) {
  if (target.empty()) fail<UsageError>("The backup's name is empty.");
  Path file = fs::is_directory(target) || !target.has_filename() ? dated_file(target, project) : target;
  if (fs::exists(file)) fail("{} already exists. Choose another name, or a folder.", file.string());
  const Path inside = full_path(file).lexically_relative(full_path(project));
  if (!inside.empty() && *inside.begin() != "..")
    fail("{} lies inside the project. Keep backups elsewhere, preferably on another disk.", target.string());
  return file;
}

// Returns every blob that the project's prepared data or this copy of its ledger refers to.
std::set<Hash> referenced_blobs(const ProjectFolder& project, const Ledger& ledger) {
  std::set<Hash> hashes = ledger.blobs().in_use();
  const std::string state = ledger.project().read().method_state;
  StateBlobs method_blobs = project.make_method()->blobs_in(state);
  hashes.merge(method_blobs.current);
  hashes.merge(method_blobs.kept);
  hashes.merge(method_blobs.open);
  for (const auto& [hash, content] : project.input_blobs()) hashes.insert(hash);
  const PreparedData& data = project.data();
  if (state.empty()) hashes.insert(data.first_parts.begin(), data.first_parts.end());
  if (state.empty()) hashes.insert(data.first_weights);
  return hashes;
}

// The project is told of the loss and gives the blob up if it can, so that one old file cannot prevent every later
// backup.
[[noreturn]] void fail_for_lost_blobs(const ProjectFolder& project, const std::vector<Hash>& hashes) {
  const ProjectSetup setup = project.setup(log_nowhere);
  std::string message =
      formatted("No backup was made, because the blob {} is missing or damaged and cannot be rebuilt.",
                setup.blobs.path_of(hashes.front()).string());
  if (hashes.size() > 1) message += formatted(" Neither can {} more.", hashes.size() - 1);
  bool is_needed = true;
  try {
    Coordinator coordinator(setup, Coordinator::Role::admin);
    const bool has_started = !Ledger(setup.ledger).project().read().method_state.empty();
    for (const Hash& hash : has_started ? hashes : std::vector<Hash>()) {
      coordinator.damage().report(hash, 0);
      coordinator.damage().finish_repair(hash, RepairOutcome::failed, 0);
    }
    is_needed = !has_started || !coordinator.damage().blobs().empty();
  } catch (const DiskFull&) {
    is_needed = true;
  }
  fail("{} {}", message,
       is_needed ? "Restore an earlier backup into another folder, and copy the file from there."
                 : "The project can do without that, and has given it up. Run the backup again.");
}

// The ledger, its journals and the blobs are copied separately. The other files that this names are temporary, or
// are written anew by each run of the server.
bool is_skipped(const Path& name, const std::string& ledger) {
  const std::string last = name.filename().string();
  if (last.starts_with(".partial-") || last.starts_with(".lullwork-")) return true;
  if (name.parent_path() == "blobs") return last == "incoming" || last == "uploads" || is_hex(last, 32);
  return name == "lock" || name == ProjectFolder::tensorboard_in("") || name == ledger || name == ledger + "-wal" ||
         name == ledger + "-shm" || name == ledger + "-journal";
}

SourceFiles other_files(const Path& folder, const std::string& ledger) {
  SourceFiles sources;
  for (fs::recursive_directory_iterator entry(folder, fs::directory_options::follow_directory_symlink), end;
       entry != end; ++entry) {
    const Path name = entry->path().lexically_relative(folder);
    if (is_skipped(name, ledger)) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file()) {
      sources[name.generic_string()] = entry->path();
    }
  }
  return sources;
}

// A ByteProgress reports the fraction of the bytes that are done, and throws Stopped once a stop is requested.
class ByteProgress {
 public:
  ByteProgress(int64_t total, BackupProgress progress, std::stop_token stop)
      : total_(std::max<int64_t>(1, total)), progress_(std::move(progress)), stop_(std::move(stop)) {}

  void add(int64_t bytes) {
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
std::vector<Hash> write_blobs(BackupWriter& writer, const std::set<Hash>& hashes, const PinnedBlobs& pinned,
                              const std::function<std::optional<std::string>(const Hash&)>& rebuild,
                              ByteProgress& copied) {
  std::vector<Hash> lost;
  for (const Hash& hash : hashes) {
    const Path file = pinned.file_of(hash);
    std::optional<MappedFile> mapped;
    try {
      mapped.emplace(file);
    } catch (const Error&) {
      // A blob that cannot be read counts as damaged.
      mapped.reset();
    }
    if (mapped && sha256(mapped->bytes()) == hash) {
      writer.add("blobs/" + hash.hex(), mapped->bytes());
    } else if (const std::optional<std::string> snapshot = rebuild(hash)) {
      writer.add("blobs/" + hash.hex(), *snapshot);
    } else {
      lost.push_back(hash);
    }
    copied.add(size_or_zero(file));
  }
  return lost;
}

Path only_backup_in(const Path& folder) {
  std::vector<Path> found;
  for (const Path& file : fs::directory_iterator(folder)) {
    if (file.extension() == backup_extension) found.push_back(file);
  }
  if (found.empty())
    fail("{} holds no file that ends in {}. Name the backup's file.", folder.string(), backup_extension);
  if (found.size() > 1) {
    fail("{} holds {} backups. Name the one to restore, such as {}.", folder.string(), found.size(),
         std::ranges::max(found).string());
  }
  return found.front();
}

// Copies of a project share no record of the unit ids and epochs that each has issued. The time still puts them in
// order, because no project issues as many as one a millisecond.
int64_t unix_milliseconds() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
}

int64_t begin_epoch(const Path& folder) {
  const ProjectSetup setup = ProjectFolder(folder).setup(log_nowhere);
  Coordinator(setup, Coordinator::Role::admin).begin_epoch(unix_milliseconds());
  return Ledger(setup.ledger).project().read().epoch;
}

}  // namespace

BackupSummary back_up_project(const Path& folder, const Path& target, const BackupProgress& progress,
                              const std::stop_token& stop) {
  const ProjectFolder project(folder);
  const std::string ledger_name = project.ledger_file().filename().string();
  const Path file = choose_file(folder, target);
  const ScratchFolder staging(fs::absolute(file).parent_path());
  const BlobFolder blobs = ProjectFolder::blobs_in(folder);

  // Pinning takes two passes. The server is blocked only during the second, which finds little left to do.
  const PinnedBlobs pinned(blobs);
  pinned.pin_all();
  Ledger::copy(project.ledger_file(), staging.path() / ledger_name, [&] { pinned.pin_all(); });
  const Ledger ledger(staging.path() / ledger_name);
  const std::set<Hash> referenced = referenced_blobs(project, ledger);
  // Blobs that nothing refers to, such as a pipeline's first weights in one piece, are copied too if they are intact.
  std::set<Hash> hashes = pinned.stored_hashes();
  hashes.insert(referenced.begin(), referenced.end());

  SourceFiles sources = other_files(folder, ledger_name);
  sources[ledger_name] = staging.path() / ledger_name;
  int64_t total = 0;
  for (const auto& [name, source] : sources) total += size_or_zero(source);
  for (const Hash& hash : hashes) total += size_or_zero(pinned.file_of(hash));
  ByteProgress copied(total, progress, stop);
  {
    BackupWriter writer(staging.path() / "backup");
    for (const auto& [name, source] : sources) {
      writer.add(name, MappedFile(source).bytes());
      copied.add(size_or_zero(source));
    }
    const auto rebuild = [&](const Hash& hash) {
      return rebuild_snapshot(ledger.lines().updates_leading_to(hash), blobs);
    };
    std::vector<Hash> lost = write_blobs(writer, hashes, pinned, rebuild, copied);
    std::erase_if(lost, [&](const Hash& hash) { return !referenced.contains(hash); });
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
  ByteProgress copied(size_or_zero(file), progress, stop);
  for (const BackedUpFile& stored : reader.files()) {
    reader.verify(stored);
    const Path path = staged.path() / stored.name;
    make_folder(path.parent_path());
    write_file_durably(path, stored.bytes, Readers::only_this_user);
    copied.add(std::ssize(stored.bytes));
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
