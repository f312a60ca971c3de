// What a volunteer has learnt of a project, and holds its server to from then on.
#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <mutex>
#include <optional>

#include "core/base/clock.h"
#include "core/protocol/invite.h"
#include "core/protocol/messages/project_messages.h"
#include "core/protocol/signing/key_chain.h"

namespace lullwork {

// For a server whose succession KnownProject::follow() refuses.
std::string unrelated_key_sentence();

// Any thread may call it.
class KnownProject {
 public:
  // The number of keys so far, the epoch and the sequence. The keys come first, so that the thief of an old one cannot
  // leave a count behind that the project never reaches.
  using Place = std::array<int64_t, 3>;

  // With a file, the keys and the newest manifest outlast the process.
  explicit KnownProject(const Invite& invite, Path file = {});

  // The one key that the server may use.
  PublicKey key() const;
  // A link names the current key. It counts once a succession has led there from the newest key known.
  void expect(const PublicKey& key);
  bool awaits_succession() const;
  // Refuses one that leaves out a key which is known or expected.
  void follow(const KeyChain& succession);

  Place newest_manifest() const;
  // Returns false if it is older than `before`. That is from before the request, since another device may have got a
  // newer one meanwhile.
  bool note_manifest(const Manifest& manifest, const Place& before);

  // Only the time in which this PC kept trying counts, so neither a holiday nor a wrong clock makes a project dormant.
  void note_silence();
  void note_answer();
  bool is_dormant() const;

  // These three pairs last for this process only.
  bool asks_who_reads() const { return asks_who_reads_; }
  void note_asking_who_reads() { asks_who_reads_ = true; }
  std::string ticket() const;
  void note_ticket(const std::string& ticket);
  double seconds_to_wait() const;
  void wait_for(double seconds);

 private:
  struct Lasting {
    std::vector<PublicKey> keys;
    PublicKey expected;
    Place manifest{};
    int64_t silent_seconds = 0;

    bool operator==(const Lasting&) const = default;
  };

  Lasting lasting() const;
  void load();
  void change(const std::function<void(Lasting&)>& edit);

  Path file_;
  // Held across the disk's waits, unlike `mutex_`.
  std::mutex saving_;
  mutable std::mutex mutex_;
  Lasting lasting_;
  std::atomic<bool> asks_who_reads_ = false;
  std::string ticket_;
  Stopwatch waited_;
  double wait_seconds_ = 0;
  std::optional<Stopwatch> since_silence_;
  double unsaved_silence_ = 0;
};

}  // namespace lullwork
