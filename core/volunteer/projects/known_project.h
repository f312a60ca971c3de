// A KnownProject holds what a volunteer has learnt about a project, such as its keys and its newest manifest. The
// project's server must stay consistent with that from then on.
#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "core/base/clock.h"
#include "core/protocol/invite.h"
#include "core/protocol/messages/project_messages.h"
#include "core/protocol/signing/key_chain.h"

namespace lullwork {

// Returns what the user is told about a server whose key chain KnownProject::follow() refuses.
std::string unrelated_key_sentence();

// Any thread may use a KnownProject.
class KnownProject {
 public:
  // Manifests are ordered by the number of keys so far, the epoch and the sequence. The keys come first, so that the
  // thief of an old key cannot leave a version behind that the project never reaches.
  using ManifestVersion = std::array<int64_t, 3>;

  // With a file, the keys, the newest manifest's version and the length of a silence outlast the process.
  explicit KnownProject(const Invite& invite, Path file = {});
  // The copy starts from the file, if there is one, and never writes it. So it may be used beside a running volunteer.
  static std::shared_ptr<KnownProject> unsaved_copy(const Invite& invite, const Path& file);

  // Returns the only key that the server may use.
  PublicKey key() const;
  // Records the current key that an invite link names. A key chain must then lead to it from the newest known key.
  void expect(const PublicKey& key);
  bool awaits_key_chain() const;
  // Throws an Error if the chain leaves out a key that is known or expected.
  void follow(const KeyChain& chain);

  ManifestVersion newest_manifest() const;
  // Returns false if the manifest is older than `before`. Take `before` ahead of the request, since another device may
  // get a newer manifest meanwhile.
  bool record_manifest(const Manifest& manifest, const ManifestVersion& before);

  // A project is dormant once it has been silent for a day. Only the time in which this PC kept trying counts, so
  // neither a holiday nor a wrong clock makes a project dormant.
  void record_silence();
  void record_answer();
  bool is_dormant() const;

  // What the remaining functions record is not saved.
  bool needs_authenticated_reads() const { return needs_authenticated_reads_; }
  void require_authenticated_reads() { needs_authenticated_reads_ = true; }
  // The server's latest ticket goes into each nonce.
  std::string ticket() const;
  void set_ticket(const std::string& ticket);
  // These two follow the server's Retry-After header.
  double seconds_to_wait() const;
  void wait_for(double seconds);

 private:
  struct Persistent {
    std::vector<PublicKey> keys;
    PublicKey expected;
    ManifestVersion manifest{};
    int64_t silent_seconds = 0;

    bool operator==(const Persistent&) const = default;
  };

  Persistent persistent() const;
  void load();
  void change(const std::function<void(Persistent&)>& edit);

  Path file_;
  // Unlike `mutex_`, this mutex is held while the disk is written.
  std::mutex saving_;
  mutable std::mutex mutex_;
  Persistent persistent_;
  std::atomic<bool> needs_authenticated_reads_ = false;
  std::string ticket_;
  Stopwatch waited_;
  double wait_seconds_ = 0;
  std::optional<Stopwatch> since_silence_;
  double unsaved_silence_ = 0;
};

}  // namespace lullwork
