#include "tests/simulation/fixture.h"

#include <unistd.h>

#include "core/owner/create/create_project.h"
#include "core/owner/demo/little_tales.h"
#include "core/owner/project/project_folder.h"
#include "core/owner/project/settings_file.h"
#include "core/volunteer/history/history.h"
#include "core/volunteer/home.h"
#include "tests/support/ledger_database.h"

namespace lullwork {
namespace {

// Every secret is fixed, because otherwise no run could be repeated.
SigningKey fixed_key(int number) { return SigningKey(std::string(32, static_cast<char>('a' + number))); }

}  // namespace

Fixture::Fixture()
    : root_(std::filesystem::canonical("/dev/shm") / formatted("lullwork-simulation-{:08}", ::getpid())) {
  std::filesystem::remove_all(root_);
  make_project();
  images_[project()] = image_of(project());
  for (int number = 0; number < homes; ++number) {
    const Home made(home(number));
    fixed_key(number).save(root_ / "identity");
    made.restore_identity(root_ / "identity");
    History(made.history_file()).save_project({setup(false).key_chain.invite_at("https://project.test")});
    images_[home(number)] = image_of(home(number));
  }
}

Fixture::~Fixture() {
  std::error_code ignored;
  std::filesystem::remove_all(root_, ignored);
}

void Fixture::make_project() {
  make_folder(root_);
  write_file(root_ / "text.txt", little_tales(8000, 0));
  const Overrides settings = {
      {"name", "Simulated"},         {"tokens", "1440"},          {"volunteers", "2"},
      {"model.context", "16"},       {"model.layers", "1"},       {"model.width", "4"},
      {"model.heads", "1"},          {"model.feed_forward", "4"}, {"recipe.steps", "5"},
      {"recipe.rows_per_step", "6"}, {"recipe.min_rows", "2"},    {"trust.probation_units", "1"},
      {"server.lease_seconds", "60"}};
  create_project(draft_project({.folder = project(), .data = {root_ / "text.txt"}, .settings = settings}));
  const ProjectFolder folder(project());
  fixed_key(homes).save(folder.key_file());
  ledger_database(folder.ledger_file()).execute("UPDATE trust SET secret = 1");
  first_weights_ = folder.data().first_weights;
  for (const bool checks : {false, true}) {
    ProjectSettings changed = folder.settings();
    changed.trust.checks = checks;
    write_settings(project() / "project.toml", changed);
    setups_.push_back(ProjectFolder(project()).setup(log_nowhere));
  }
}

void Fixture::plant_double_credit() const {
  ledger_database(setup(true).ledger)
      .execute(
          "CREATE TRIGGER forget AFTER UPDATE OF served ON project BEGIN UPDATE leases SET credit = 'pending' "
          "WHERE credit = 'earned'; END");
}

}  // namespace lullwork
