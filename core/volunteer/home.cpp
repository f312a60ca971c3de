#include "core/volunteer/home.h"

#include "core/base/error.h"
#include "core/base/files/durable_files.h"
#include "core/base/process/this_process.h"

namespace lullwork {
namespace {
constexpr int64_t max_backup_bytes = 1 << 16;
}

Home::Home(const Path& folder) : folder_(std::filesystem::absolute(folder.empty() ? user_data_folder() : folder)) {
  make_folder(folder_);
}

SigningKey Home::identity() const {
  if (!std::filesystem::exists(identity_file()))
    SigningKey::generate().save(identity_file(), KeyProtection::on_this_pc);
  return SigningKey::load(identity_file());
}

SigningKey Home::existing_identity() const {
  if (!std::filesystem::exists(identity_file()))
    fail("There is no identity in {} yet. One is made when you first donate.", folder_.string());
  return SigningKey::load(identity_file());
}

void Home::back_up_identity(const Path& file) const {
  const SigningKey key = existing_identity();
  const int64_t bytes = size_or_zero(file);
  // An existing file may be the only copy of another identity.
  if (bytes > max_backup_bytes || (bytes > 0 && read_file(file).find(key.public_key().hex()) == std::string::npos))
    fail("{} exists, and is not a backup of this identity. Choose another name.", file.string());
  key.save(file);
}

std::optional<Path> Home::restore_identity(const Path& file) const {
  if (size_or_zero(file) > max_backup_bytes) fail("{} is too large to be a backup of an identity.", file.string());
  const SigningKey restored = SigningKey::load(file);
  const FolderLock lock(folder_);
  std::optional<Path> kept;
  if (std::filesystem::exists(identity_file())) {
    // The file is copied without being parsed, since a damaged identity is a good reason to restore one.
    const std::string replaced = read_file(identity_file());
    if (replaced.find(restored.public_key().hex()) == std::string::npos) {
      kept = unused_name(folder_, "identity-replaced-") += ".key";
      write_file_durably(*kept, replaced, Readers::only_this_user);
    }
  }
  restored.save(identity_file(), KeyProtection::on_this_pc);
  return kept;
}

}  // namespace lullwork
