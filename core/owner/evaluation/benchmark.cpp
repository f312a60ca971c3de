#include "core/owner/evaluation/benchmark.h"

#include <algorithm>

#include "core/corpus/questions.h"
#include "core/corpus/report_text.h"
#include "core/owner/create/prompt_preparation.h"
#include "core/owner/evaluation/answer_scoring.h"
#include "core/owner/evaluation/choice_scoring.h"
#include "core/owner/evaluation/evaluation_log.h"

namespace lullwork {
namespace {

constexpr int64_t min_default_answer_tokens = 256;

// Holds the marks of one model under one metric.
struct Marks {
  std::string data;
  std::string metric;
  std::vector<bool> correct;
};

// The result has a note added for whatever the owner should know about this model's answers.
using BenchmarkTest =
    std::function<std::vector<Marks>(ModelRunner& runner, const std::string& who, std::string& notes)>;

BenchmarkTest choice_test(const DataPath& path, const BenchmarkRequest& request, const CreationMonitor& monitor,
                          std::string& notes) {
  Questions questions = read_questions({path.local}, request.read_options, request.limit, monitor.stop);
  notes += questions.notes;
  return [&, name = path.name + (request.as_chat ? " (chat)" : ""), records = std::move(questions.records)](
             ModelRunner& runner, const std::string& who, std::string& /*notes*/) {
    const ChoiceMarks marks =
        mark_choices(runner, records, request.as_chat, monitor.observer_for("Asking " + who).progress);
    return std::vector<Marks>{{name, "acc", marks.by_likelihood}, {name, "acc_norm", marks.by_normalised_likelihood}};
  };
}

RewardSettings reward_for(const BenchmarkRequest& request, const PromptFacts& facts,
                          const std::optional<ProjectFolder>& project) {
  if (request.reward.empty() && project && !project->settings().reward.rules.empty()) return project->settings().reward;
  RewardSettings reward{.rules = default_reward_rules({.prompts = facts}, request.reward)};
  for (const auto& [key, value] : request.reward) find_setting(reward_settings(reward), key).set_from_text(value);
  validate(reward);
  if (reward.rules.empty()) {
    fail<UsageError>(
        "The data has no short or final answers from which a reward could be chosen. Name one with --reward, "
        "--reward-pattern or --reward-program.");
  }
  return reward;
}

BenchmarkTest answer_test(const DataPath& path, const BenchmarkRequest& request, const Tokenizer& tokenizer,
                          const std::optional<ProjectFolder>& project, const CreationMonitor& monitor,
                          std::string& notes) {
  PromptSet set = read_prompts({.data = {path.local}, .tokenizer = tokenizer, .read_options = request.read_options}, {},
                               {.stop = monitor.stop});
  if (set.report.dropped > 0) notes += describe_prompts(set.report);
  // Of a data set with a test split, only that split is a fair test.
  if (!set.held_out.empty()) set.training = std::move(set.held_out);
  const PromptFacts facts = prompt_facts_of(set, tokenizer);
  const RewardSettings settings = reward_for(request, facts, project);
  const auto lacks_reference = [](const Prompt& prompt) { return prompt.record.reference.empty(); };
  if (const size_t lacking = settings.needs_reference() ? std::erase_if(set.training, lacks_reference) : 0; lacking > 0)
    notes +=
        formatted("{} prompts of {} are left out, since they have no answer to compare with.\n", lacking, path.name);
  if (set.training.empty()) fail("{} has no answers for the reward to compare with.", path.name);
  set.training.resize(std::min(std::ssize(set.training), request.limit));
  const int64_t own_limit = project ? project->settings().method->preparation().answer_tokens : 0;
  const int64_t max_tokens = request.max_tokens.value_or(
      own_limit > 0 ? own_limit : std::max(min_default_answer_tokens, 2 * facts.reference_tokens));
  return [&, settings, max_tokens, name = path.name, prompts = std::move(set.training)](
             ModelRunner& runner, const std::string& who, std::string& more_notes) {
    Reward reward(settings, std::filesystem::current_path(),
                  [&](const std::string& line) { more_notes += line + "\n"; });
    const AnswerMarks marks =
        mark_answers(runner, prompts, reward, max_tokens, monitor.observer_for("Asking " + who).progress);
    if (marks.cut_off > 0) {
      more_notes +=
          formatted("In {}, {} of {}'s answers were cut off at {} tokens and count as wrong. See --max-tokens.\n", name,
                    marks.cut_off, who, max_tokens);
    }
    return std::vector<Marks>{{name, name_of(settings.rules.front().rule), marks.correct}};
  };
}

std::vector<Marks> take_tests(ModelRunner& runner, const std::vector<BenchmarkTest>& tests, const std::string& who,
                              std::string& notes) {
  if (runner.model().routing)
    fail<UsageError>("Questions are put to one model. Name one of the experts with --expert.");
  std::vector<Marks> all;
  for (const BenchmarkTest& test : tests) std::ranges::move(test(runner, who, notes), std::back_inserter(all));
  return all;
}

std::optional<ModelChoice> base_of(const BenchmarkRequest& request, const std::optional<ProjectFolder>& project) {
  if (!request.base.empty()) return ModelChoice{.model = request.base};
  if (request.omits_base || !project) return std::nullopt;
  const RoundStorage storage = project->settings().method->traits().round_storage;
  if (storage != RoundStorage::updates && storage != RoundStorage::snapshots) return std::nullopt;
  return ModelChoice{request.model.model, int64_t{0}, request.model.chat_template};
}

// The card's second column is the model before training, so any other base is left out.
void record_for_card(const BenchmarkRequest& request, const ProjectFolder& project, const std::vector<Hash>& weights,
                     BenchmarkResults& outcome) {
  std::vector<EvaluationResult> results = outcome.results;
  for (EvaluationResult& result : results) {
    if (!request.base.empty()) result.base = result.gain = std::nullopt;
  }
  try {
    record_evaluations(project, weights, results);
  } catch (const Error& error) {
    outcome.notes += formatted("The model card will lack these results. {}\n", error.what());
  }
}

}  // namespace

BenchmarkResults run_benchmarks(const BenchmarkRequest& request, const TrainerOptions& trainer,
                                const CreationMonitor& monitor) {
  std::optional<ProjectFolder> project;
  if (ProjectFolder::is_project(request.model.model)) project.emplace(request.model.model);
  BenchmarkResults outcome;
  std::vector<BenchmarkTest> tests;
  std::vector<Marks> marks;
  std::vector<Hash> weights;
  {
    // The model's trainer ends before the base's starts, so that only one of them needs memory.
    ModelRunner runner(request.model, trainer, monitor);
    weights = runner.project_weights();
    for (const DataPath& path : find_data(request.choices, request.prompts, monitor)) {
      tests.push_back(tests.size() < request.choices.size()
                          ? choice_test(path, request, monitor, outcome.notes)
                          : answer_test(path, request, runner.tokenizer(), project, monitor, outcome.notes));
    }
    marks = take_tests(runner, tests, "the model", outcome.notes);
  }
  std::vector<Marks> base_marks(marks.size());
  if (const std::optional<ModelChoice> base = base_of(request, project)) {
    ModelRunner runner(*base, trainer, monitor);
    base_marks = take_tests(runner, tests, "the base", outcome.notes);
  }
  for (size_t i = 0; i < marks.size(); ++i)
    outcome.results.push_back(compare_answers(marks[i].data, marks[i].metric, marks[i].correct, base_marks[i].correct));
  if (project && !weights.empty() && request.model.chat_template.empty())
    record_for_card(request, *project, weights, outcome);
  return outcome;
}

}  // namespace lullwork
