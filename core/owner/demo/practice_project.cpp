#include "core/owner/demo/practice_project.h"

#include "core/owner/create/create_project.h"
#include "core/owner/demo/little_tales.h"
#include "core/owner/host/hosted_project.h"

namespace lullwork {
namespace {

constexpr size_t text_bytes = 500'000;

// The learning rates are far below the preset's, so that the writing improves slowly enough to watch.
Overrides practice_settings() {
  return {{"name", "Practice"},
          {"owner", "You, on this PC"},
          {"description",
           "A very small model learns to write little tales, in a few minutes. It writes nonsense at first, "
           "and then words and sentences. Nothing leaves this PC."},
          {"licence", "CC0-1.0"},
          {"volunteers", "1"},
          {"trust.checks", "off"},
          {"tokens", "6_144_000"},
          {"recipe.rows_per_step", "48"},
          {"recipe.steps", "25"},
          {"recipe.warmup_steps", "800"},
          {"recipe.muon_rate", "0.002"},
          {"recipe.adam_rate", "0.001"}};
}

ProjectFolder open_or_create(const Path& folder) {
  if (!ProjectFolder::is_project(folder)) {
    const ScratchFolder scratch;
    const Path text = scratch.path() / "tales.txt";
    write_file(text, little_tales(text_bytes, 0));
    create_project(draft_project({.folder = folder, .data = {text}, .settings = practice_settings()}));
  }
  return ProjectFolder(folder);
}

}  // namespace

PracticeProject::PracticeProject(const Path& folder)
    : host_(std::make_unique<HostedProject>(open_or_create(folder),
                                            HostOptions{.server = {.trainer = {.threads = 1, .background = true}}},
                                            log_nowhere)) {}

PracticeProject::~PracticeProject() = default;

const Invite& PracticeProject::invite() const { return host_->invite(); }

}  // namespace lullwork
