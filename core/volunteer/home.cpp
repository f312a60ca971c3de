#include "core/volunteer/home.h"

#include "core/base/this_process.h"

namespace lullwork {

Home::Home(const Path& folder) : folder_(folder.empty() ? user_data_folder() : folder) { make_folder(folder_); }

SigningKey Home::identity() const {
  const Path file = folder_ / "identity.key";
  if (!std::filesystem::exists(file)) SigningKey::generate().save(file);
  return SigningKey::load(file);
}

}  // namespace lullwork
