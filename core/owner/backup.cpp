#include "core/owner/backup.h"

#include <algorithm>
#include <chrono>

#include "core/base/binary.h"
#include "core/base/durable_files.h"
#include "core/owner/backup_file.h"
#include "core/owner/project_folder.h"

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

// Gives each blob a second name, which keeps it when the server retires it. A disk without hard links gets copies.
void pin_blobs(const Path& blobs, const Path& pins, std::set<std::string>& pinned) {
  for (const Path& blob : fs::directory_iterator(blobs)) {
    const std::string hash = blob.filename().string();
    if (!is_hex(hash, 32) || pinned.contains(hash)) continue;
    std::error_code error;
    const Path real = fs::canonical(blob, error);
    if (!error) fs::create_hard_link(real, pins / hash, error);
    if (error) fs::copy_file(blob, pins / hash, error);
    if (!error) {
      pinned.insert(hash);
    } else if (fs::exists(blob)) {
      fail("Cannot set {} aside for the backup: {}.", blob.string(), error.message());
    }
  }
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

void write_backup(const Path& file, const Path& folder, const Sources& sources, Meter& meter) {
  BackupWriter writer(file);
  for (const auto& [name, source] : sources) {
    // A server that starts meanwhile deletes the pins.
    const MappedFile mapped(fs::exists(source) ? source : folder / name);
    const std::string hash = writer.add(name, mapped.bytes());
    const Path path(name);
    if (path.parent_path() == "blobs" && is_hex(path.filename().string(), 32) && path.filename() != hash) {
      fail("The project's blob {} is damaged, so no backup was made. Restore an earlier one.",
           (folder / name).string());
    }
    meter.pass(std::ssize(mapped.bytes()));
  }
  writer.finish();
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
  const Path ledger = ProjectFolder(folder).ledger_file();
  const std::string ledger_name = ledger.filename().string();
  const Path file = choose_file(folder, target);
  const ScratchFolder staging(fs::absolute(file).parent_path());
  const Path incoming = ProjectFolder::blobs_in(folder).incoming_folder();
  const ScratchFolder pins(incoming);

  // The server waits for the second pass alone, which finds little to do.
  std::set<std::string> pinned;
  const auto pin = [&] { pin_blobs(incoming.parent_path(), pins.path(), pinned); };
  pin();
  Ledger::copy(ledger, staging.path() / ledger_name, pin);

  Sources sources = other_files(folder, ledger_name);
  sources[ledger_name] = staging.path() / ledger_name;
  for (const std::string& hash : pinned) sources["blobs/" + hash] = pins.path() / hash;
  int64_t total = 0;
  for (const auto& [name, source] : sources) total += size_or_zero(source);
  Meter meter(total, progress, stop);
  write_backup(staging.path() / "backup", folder, sources, meter);
  move_durably(staging.path() / "backup", file);
  return {file, std::ssize(sources), size_or_zero(file)};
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
