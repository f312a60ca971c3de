#include "core/owner/sweep/sweep.h"

#include <mutex>
#include <numeric>

#include "core/base/process/parallel.h"
#include "core/base/process/signals.h"
#include "core/base/process/this_process.h"
#include "core/methods/common/schedule.h"
#include "core/owner/create/create_project.h"
#include "core/owner/project/project_folder.h"
#include "core/owner/sweep/sweep_report.h"

namespace lullwork {
namespace {

ProjectSettings settings_for(Draft draft, int64_t volunteers, int64_t steps) {
  draft.request.settings.emplace_back("volunteers", std::to_string(volunteers));
  draft.request.settings.emplace_back("recipe.steps", std::to_string(steps));
  draft.settle();
  const ProjectSettings& settings = draft.settings;
  // Each cell's budget is rounded up to a whole step, and with fewer steps the cells would differ by too much.
  const int64_t least = std::max<int64_t>(20, steps) * settings.recipe.rows_per_step * settings.model.context;
  if (settings.tokens < least) {
    fail<UsageError>(
        "{} volunteers with rounds of {} steps need at least {} tokens. Raise --tokens, or leave them out.", volunteers,
        steps, with_commas(least));
  }
  return settings;
}

MethodConfig plan_for(const ProjectSettings& settings, const PreparedData& data) {
  return {settings.model, settings.recipe, settings.tokens, settings.volunteers, settings.seed, data.first_weights,
          data.training,  data.held_out,   data.base};
}

// As one round that never ends.
Schedule baseline_schedule(const ProjectSettings& settings) {
  Recipe recipe = settings.recipe;
  recipe.steps = max_baseline_steps;
  recipe.ramp_steps = 0;
  const Schedule schedule(recipe, settings.model.context, settings.tokens);
  if (schedule.rounds() > 1)
    fail<UsageError>("A sweep takes {} steps at most. Lower --tokens.", with_commas(max_baseline_steps));
  return schedule;
}

std::optional<double> baseline_loss(const ProjectFolder& project, Trainer& trainer, const std::stop_token& stop,
                                    const ProgressCallback& progress) {
  const ProjectSettings& settings = project.settings();
  const PreparedData& data = project.data();
  const Schedule schedule = baseline_schedule(settings);
  BaselineJob job{.model = whole_model(settings.model, data.first_weights, data.base),
                  .held_out = data.held_out,
                  .rate_scales = schedule.rate_scales(0),
                  .optimiser = settings.recipe.optimiser};
  append_rows(job.rows, data.training, 0, schedule.tokens() / settings.model.context);
  const Scores scores = run_on_blobs(trainer, job, ProjectFolder::blobs_in(project.path()), stop, progress).scores;
  return scores.contains("loss") ? std::optional(scores.at("loss")) : std::nullopt;
}

// The baseline is the last run.
void run_all(Sweep& sweep, const Draft& draft, TrainerOptions options, const CreationWatch& watch) {
  const ProjectFolder project(draft.request.folder);
  const BlobFolder blobs = ProjectFolder::blobs_in(project.path());
  const int runs = static_cast<int>(sweep.cells.size()) + 1;
  const int threads = options.threads > 0 ? options.threads : usable_cores();
  // A large model would fill the PC's memory several times over.
  const bool side_by_side = options.device.is_cpu() && element_count(model_layout(draft.settings.model)) < 10'000'000;
  const int at_once = side_by_side ? std::min(threads, runs) : 1;
  options.threads = threads / at_once;
  std::mutex reporting;
  std::vector<double> done(runs);
  std::stop_source failed;
  std::exception_ptr failure;
  const EitherStop stop(watch.stop, failed.get_token());
  for_each_index(runs, at_once, [&](size_t run) {
    const auto report = [&](double share) {
      const std::scoped_lock lock(reporting);
      done[run] = share;
      watch.progress("Training", std::reduce(done.begin(), done.end()) / runs);
    };
    if (failed.stop_requested()) return;
    try {
      Trainer trainer(options, stop.token());
      if (run == sweep.cells.size()) {
        sweep.baseline_loss = baseline_loss(project, trainer, stop.token(), report);
      } else {
        SweepCell& cell = sweep.cells[run];
        const ProjectSettings settings = settings_for(draft, cell.volunteers, cell.steps);
        cell.rows_per_step = settings.recipe.rows_per_step;
        cell.outcome =
            run_ideal_crowd(settings.method, plan_for(settings, project.data()), blobs, trainer, stop.token(), report);
      }
      report(1);
    } catch (const std::exception&) {
      // The others might train for hours, in vain.
      if (failed.request_stop()) failure = std::current_exception();
    }
  });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace

std::optional<double> Sweep::gap_of(const SweepCell& cell) const {
  if (!cell.outcome.loss || !baseline_loss) return std::nullopt;
  return (*cell.outcome.loss / *baseline_loss) - 1;
}

Sweep run_sweep(const SweepRequest& request, const CreationWatch& watch) {
  StagedFolder results(request.project.folder);
  Sweep sweep{.model = preset_named(request.project.model).value_or(request.project.model)};
  {
    // On the disk that the owner chose, since the shards can outgrow a temporary folder.
    const ScratchFolder scratch(results.path());
    NewProject project = request.project;
    project.folder = scratch.path() / "sweep";
    Draft draft = draft_project(project, watch);
    if (const std::string& method = draft.settings.method;
        method != "average" && method != "mixture" && !method.ends_with("lora"))
      fail<UsageError>("A sweep compares crowds that average whole deltas round by round, and the method {} does not.",
                       draft.settings.method);
    baseline_schedule(draft.settings);
    for (const int64_t volunteers : request.volunteers) {
      for (const int64_t steps : request.steps) {
        // A wrong setting is refused before any work.
        settings_for(draft, volunteers, steps);
        sweep.cells.push_back({volunteers, steps});
      }
    }
    draft = create_project(std::move(draft), watch).draft;
    sweep.tokens = draft.settings.tokens;
    sweep.baseline_rows_per_step = draft.settings.recipe.rows_per_step;
    run_all(sweep, draft, request.trainer, watch);
  }
  write_file(results.path() / sweep_table_name, sweep_csv(sweep));
  write_file(results.path() / sweep_plot_name, sweep_svg(sweep));
  results.commit();
  return sweep;
}

}  // namespace lullwork
