// A TestProject is a real project that is small enough to finish in a second or two.
#pragma once

#include "core/owner/create/sized_settings.h"
#include "core/owner/host/hosted_project.h"
#include "core/volunteer/donation.h"
#include "tests/support/text/made_up_text.h"
#include "tests/support/volunteers/fake_pc.h"

namespace lullwork {

// Returns a well-formed delta for the job, in which every element is `value`.
std::string flat_delta(const Job& job, float value);

// A step has 12 rows of 16 tokens, and a round 5 steps. Volunteers are not checked unless a test asks for it.
class TestProject {
 public:
  static constexpr int64_t round_tokens = 960;

  explicit TestProject(int64_t rounds, const Overrides& overrides = {}, const std::string& preset = "nano",
                       size_t text_bytes = 20'000);
  // Creates a project that starts from the earlier project's model and trains on the same text.
  TestProject(const TestProject& earlier, Overrides overrides);

  // Returns a folder for the test's other files. Its name contains accents and spaces.
  Path scratch() const { return scratch_.path() / "Zoë 测试 @ x"; }
  ProjectFolder folder() const { return ProjectFolder(scratch() / "project"); }
  // Serves the project on loopback. A restart keeps the port.
  void serve();
  void stop_serving() { host_.reset(); }
  const Invite& invite() const { return invite_; }
  ProjectStatus status() const { return host_ ? host_->service().status() : folder().status(); }
  // Returns the options of a volunteer that trains on one CPU thread at full pace, on a PC that is always idle.
  VolunteerOptions volunteer(const std::string& home = "home") const;

 private:
  ScratchFolder scratch_;
  std::unique_ptr<HostedProject> host_;
  Invite invite_;
  uint16_t port_ = 0;
};

}  // namespace lullwork
