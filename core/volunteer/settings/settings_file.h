// A SettingsFile keeps a volunteer's settings on disk, where the window, the command line and a text editor may each
// change them.
#pragma once

#include <functional>
#include <mutex>

#include "core/volunteer/settings/preferences.h"

namespace lullwork {

// Any thread may use a SettingsFile. A file that cannot be read is never overwritten.
class SettingsFile {
 public:
  // An absent file gives the defaults.
  explicit SettingsFile(Path file);

  // This never waits for the disk.
  Preferences current() const;
  // Returns why the last refresh failed, or "" if it succeeded.
  std::string problem() const;

  // Reads the file again if somebody else has changed it, and returns whether it had.
  bool refresh();
  // A value out of range is an Error that names the setting, and changes nothing. A change that cannot be saved is an
  // Error too, but it still applies, since a pause must work on a full disk.
  void change(const std::function<void(Preferences&)>& edit);

 private:
  bool read_again();
  void publish(Preferences preferences, std::string problem);

  Path file_;
  // Unlike `mutex_`, this mutex is held while the file is read or written.
  std::mutex file_mutex_;
  std::optional<std::string> last_bytes_;
  mutable std::mutex mutex_;
  Preferences current_;
  std::string problem_;
};

}  // namespace lullwork
