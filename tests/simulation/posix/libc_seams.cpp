// Every write and sync of this program passes through these functions, including those of SQLite and the C++ library.
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>

#include "tests/simulation/machine.h"

namespace lullwork {
namespace {

Machine* owner_of(int file) {
  Machine* const machine = Machine::current();
  return machine != nullptr && machine->disk.holds(file) ? machine : nullptr;
}

bool fails(Machine* machine) {
  const int error = machine == nullptr ? 0 : machine->apply_write_faults();
  if (error != 0) errno = error;
  return error != 0;
}

bool may_write(int file, int64_t first = 0, int64_t end = INT64_MAX) {
  Machine* const machine = owner_of(file);
  if (fails(machine)) return false;
  if (machine != nullptr) machine->disk.note_write(file, first, end);
  return true;
}

bool is_sync_skipped(int file, PlantedBug bug) {
  if (bug != PlantedBug::unsynced_blobs && bug != PlantedBug::unsynced_databases) return false;
  const Path path = std::filesystem::read_symlink(formatted("/proc/self/fd/{}", file));
  return bug == PlantedBug::unsynced_blobs ? path.parent_path().filename().string().starts_with(".lullwork-")
                                           : path.extension() == ".sqlite-wal";
}

int sync_file(int file) {
  Machine* const machine = owner_of(file);
  if (fails(machine)) return -1;
  if (machine != nullptr && !is_sync_skipped(file, machine->world.bug)) machine->disk.sync(file);
  return 0;
}

}  // namespace

// The linker knows these functions by libc's names.
ssize_t seam_write(int file, const void* bytes, size_t count) __asm__("write");
ssize_t seam_writev(int file, const iovec* parts, int count) __asm__("writev");
ssize_t seam_pwrite(int file, const void* bytes, size_t count, off_t offset) __asm__("pwrite");
ssize_t seam_pwrite64(int file, const void* bytes, size_t count, off_t offset) __asm__("pwrite64");
int seam_fsync(int file) __asm__("fsync");
int seam_fdatasync(int file) __asm__("fdatasync");

ssize_t seam_write(int file, const void* bytes, size_t count) {
  return may_write(file) ? ::syscall(SYS_write, file, bytes, count) : -1;
}

ssize_t seam_writev(int file, const iovec* parts, int count) {
  return may_write(file) ? ::syscall(SYS_writev, file, parts, count) : -1;
}

ssize_t seam_pwrite(int file, const void* bytes, size_t count, off_t offset) {
  const bool allowed = may_write(file, offset, offset + static_cast<off_t>(count));
  return allowed ? ::syscall(SYS_pwrite64, file, bytes, count, offset) : -1;
}

ssize_t seam_pwrite64(int file, const void* bytes, size_t count, off_t offset) {
  return seam_pwrite(file, bytes, count, offset);
}

int seam_fsync(int file) { return sync_file(file); }

int seam_fdatasync(int file) { return sync_file(file); }

}  // namespace lullwork
