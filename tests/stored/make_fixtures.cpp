// This program writes one of everything that users store into a new folder. docs/releasing.md says when to run it.
#include <QCoreApplication>
#include <iostream>
#include <nlohmann/json.hpp>

#include "core/architecture/model_weights.h"
#include "core/base/clock.h"
#include "core/base/text/text.h"
#include "core/owner/host/hosting_state.h"
#include "core/tensors/codecs/delta_codec.h"
#include "core/tensors/codecs/packed.h"
#include "tests/stored/facts.h"
#include "tests/support/programs.h"
#include "tests/support/test_project.h"

namespace lullwork {
namespace {
namespace fs = std::filesystem;

void run(Words words) {
  words.emplace_back("--json");
  run_lullwork(words).json();
}

// Trains the project for two rounds and copies it to `kept` unfinished, with its method's state and its open audits.
void begin(TestProject& project, const Path& home, const Path& kept) {
  project.serve();
  {
    const Running volunteer(
        {"donate", project.invite().link(), "--home", home, "--device", "cpu", "--always", "--pace", "0.02"});
    while (project.status().round < 2) sleep_for(0.002);
  }
  project.stop_serving();
  if (project.status().finished()) fail("{} has finished, and should not have.", kept.string());
  fs::copy(project.folder().path(), kept, fs::copy_options::recursive);
}

void write_successors(const TestProject& seed, const Path& out) {
  const Overrides usual = {{"volunteers", "2"},
                           {"server.lease_seconds", "1"},
                           {"tokens", "1920"},
                           {"recipe.steps", "5"},
                           {"recipe.rows_per_step", "4"}};
  for (const std::string method : {"lora", "qlora", "mixture", "experts"}) {
    Overrides settings = usual;
    settings.emplace_back("method", method);
    settings.emplace_back(method == "experts" ? "tokens" : "recipe.min_rows", method == "experts" ? "3840" : "1");
    TestProject project(seed, settings);
    begin(project, project.scratch() / "home", out / "projects" / method);
    if (method != "experts") continue;
    TestProject search(project, {{"method", "evolve"},
                                 {"server.lease_seconds", "1"},
                                 {"evolve.rows", "2"},
                                 {"evolve.population", "4"},
                                 {"tokens", "1280"}});
    begin(search, search.scratch() / "home", out / "projects/evolve");
  }
}

void write_projects(const Path& out) {
  for (const std::string method : {"average", "slices", "async", "sync", "es", "pipeline"}) {
    Overrides settings = {{"method", method},           {"model.layers", "2"},       {"model.width", "4"},
                          {"model.heads", "1"},         {"model.feed_forward", "4"}, {"trust.checks", "on"},
                          {"server.lease_seconds", "1"}};
    if (method == "es") settings.insert(settings.end(), {{"es.rows", "1"}, {"es.pairs", "12"}, {"tokens", "3840"}});
    if (method == "pipeline") settings.emplace_back("pipeline.stages", "2");
    TestProject project(method == "sync" || method == "pipeline" ? 2 : 6, settings, "nano", 6000);
    begin(project, method == "average" ? out / "home" : project.scratch() / "home", out / "projects" / method);
    if (method != "average") continue;
    fs::copy_file(project.scratch() / "text.txt", out / "text.txt");
    write_successors(project, out);
  }
}

void write_fixtures(const Path& out) {
  make_folder(out / "projects");
  run({"settings", "--home", out / "home", "name=Zoë", "team=Owls", "intensity=full", "schedule.monday=22-7",
       "yield_to=obs"});
  write_projects(out);
  const Path average = out / "projects/average";
  run({"invite", average, "--trusted", "--label", "Club"});
  run({"rotate-key", average});
  run({"backup", average, out / "average.lullwork-backup"});
  for (const char* method : {"average", "experts"})
    run({"export", out / "projects" / method, out / "exports" / method});
  write_hosting_state(out / "home/hosting.json", {.projects = {{.folder = "/srv/poems", .port = 7356}},
                                                  .open = true,
                                                  .serving = true,
                                                  .unfinished = ProjectForm{.name = "Tales"}});

  const TensorSet change = random_weights(
      {.vocabulary = 256, .context = 16, .layers = 1, .width = 4, .heads = 1, .feed_forward = 4}, 0.1, 1);
  write_file(out / "delta", encode_delta(change));
  write_file(out / "gradient", pack(layout_of(change), [&](const std::string& name) { return change.at(name); }, 8));
  // The log contains this PC's paths.
  fs::remove(out / "home/lullwork.log");
  // The facts are read from a copy, because opening a file may change it.
  const ScratchFolder copy;
  fs::copy(out, copy.path(), fs::copy_options::recursive);
  write_file(out / "facts.json", to_text(facts_of(copy.path()), 1));
}

}  // namespace
}  // namespace lullwork

int main(int argc, char** argv) {
  const QCoreApplication application(argc, argv);
  try {
    if (argc != 2 || std::filesystem::exists(argv[1])) lullwork::fail("Name a new folder.");
    lullwork::write_fixtures(argv[1]);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
