#include "ui/model/host/project_maker.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/base/error.h"
#include "core/corpus/report_text.h"
#include "core/owner/create/create_project.h"
#include "ui/model/host/host_wording.h"

namespace lullwork {
namespace {

constexpr int tick_ms = 100;

// An unfinished project has no folder yet, so the same form leads to the same name again.
Path free_folder(const ProjectForm& form) {
  const std::string name = HostWording::file_name(form.name).toStdString();
  Path folder = form.parent / name;
  std::error_code unreadable;
  for (int number = 2; std::filesystem::exists(folder, unreadable); ++number)
    folder = form.parent / formatted("{}-{}", name, number);
  return folder;
}

Overrides about_settings(const ProjectForm& form) {
  return {{"name", form.name}, {"owner", form.owner}, {"description", form.description}, {"licence", form.licence}};
}

ReadOptions read_options_of(const ProjectForm& form) {
  ReadOptions options;
  for (const QString& field : QString::fromStdString(form.fields).split(',', Qt::SkipEmptyParts)) {
    if (!field.trimmed().isEmpty()) options.add_field(field.toStdString());
  }
  options.set_encoding(form.encoding);
  return options;
}

// The form says which kind of model it means, so a preset and a folder of one name are never confused.
std::string model_of(const ProjectForm& form) {
  if (form.source == ModelSource::preset) return "preset:" + form.model;
  return form.source == ModelSource::folder ? std::filesystem::absolute(form.model).string() : form.model;
}

// Names the form's controls where a message names the options of the command line.
QString in_form_words(QString text) {
  return text.replace("with --encoding NAME", ProjectMaker::tr("under Encoding"))
      .replace("as with --field ", ProjectMaker::tr("under Fields, as in "))
      .replace(" or with --field ", ProjectMaker::tr(" or in "))
      .replace(" --field ", ", ")
      .replace(", or name data that the model has not seen with --holdout", "");
}

NewProject request_of(const ProjectForm& form) {
  NewProject request{.folder = free_folder(form),
                     .data = form.data,
                     .model = model_of(form),
                     .chat_template = form.chat_template,
                     .settings = about_settings(form),
                     .reading = read_options_of(form)};
  if (!form.method.empty()) request.settings.emplace_back("method", form.method);
  if (form.tokens > 0) request.settings.emplace_back("tokens", std::to_string(form.tokens));
  if (form.volunteers > 0) request.settings.emplace_back("volunteers", std::to_string(form.volunteers));
  if (form.uplink_mbit > 0) request.settings.emplace_back("server.uplink_mbit", formatted("{}", form.uplink_mbit));
  return request;
}

bool fails_with(const std::function<void()>& attempt, std::string_view cause) {
  try {
    attempt();
    return false;
  } catch (const Error& error) {
    return cause.find(error.what()) != std::string_view::npos;
  }
}

// A draft's error does not say what it is about, so each part is tried by itself.
ProjectMaker::Part part_at_fault(const ProjectForm& form, std::string_view cause, const std::stop_token& stop) {
  const auto try_about = [&] {
    ProjectSettings settings;
    for (const auto& [key, value] : about_settings(form)) find_setting(settings, key).set(value);
  };
  if (fails_with(try_about, cause)) return ProjectMaker::Part::about;
  if (fails_with([&] { estimate_corpus({.data = form.data, .reading = read_options_of(form)}, stop); }, cause))
    return ProjectMaker::Part::data;
  return ProjectMaker::Part::model;
}

Review review_of(const Draft& draft, const CreationWatch& watch) {
  CorpusSource corpus = draft.corpus;
  // Bytes say little of what will fit in a row of tokens.
  if (draft.learns_tokenizer) corpus.context = 0;
  const CorpusReport report =
      check_corpus(corpus, watch.of_corpus(ProjectMaker::tr("Checking the data").toStdString()));
  const ProjectPlan plan = draft.plan();
  return {
      .kept = report.kept,
      .dropped = report.dropped,
      .tokens = report.tokens,
      .counted_in_bytes = draft.learns_tokenizer,
      .passes = static_cast<double>(plan.target_tokens) / std::max(1.0, static_cast<double>(draft.facts.data_tokens)),
      .report = in_form_words(QString::fromStdString(describe(report))).toStdString(),
      .sample = describe_sample(report),
      .plan = describe(plan),
      .folder = draft.request.folder};
}

}  // namespace

struct ProjectMaker::Checked {
  // Null if there is a problem.
  std::shared_ptr<const Draft> draft;
  Review review;
  Part faulty = Part::start;
  QString problem;
};

ProjectMaker::ProjectMaker() { connect(&ticks_, &QTimer::timeout, this, &ProjectMaker::changed); }

ProjectMaker::Progress ProjectMaker::progress() const {
  const std::scoped_lock lock(mutex_);
  return progress_;
}

void ProjectMaker::go_to(Step step) {
  step_ = step;
  ticks_.stop();
  if (step == Step::checking || step == Step::making) ticks_.start(tick_ms);
  emit changed();
}

void ProjectMaker::refuse(Part part, const QString& problem) {
  faulty_ = part;
  problem_ = HostWording::cause(in_form_words(problem));
  go_to(part == Part::start && draft_ ? Step::reviewing : Step::editing);
  emit refused();
}

CreationWatch ProjectMaker::begin(Step step) {
  stop_ = std::stop_source();
  const auto report = [this, stop = stop_.get_token()](const std::string& stage, double done) {
    const std::scoped_lock lock(mutex_);
    if (!stop.stop_requested()) progress_ = {stage, done};
  };
  report(tr("Looking at the model and the data").toStdString(), 0);
  problem_.clear();
  interrupted_ = false;
  go_to(step);
  return {report, stop_.get_token()};
}

ProjectMaker::Checked ProjectMaker::checked(const ProjectForm& form, const CreationWatch& watch) {
  std::optional<Part> faulty = Part::data;
  try {
    read_options_of(form);
    faulty = Part::options;
    const NewProject request = request_of(form);
    {
      const StagedFolder trial(request.folder);
    }
    faulty.reset();
    const auto draft = std::make_shared<const Draft>(draft_project(request, watch));
    faulty = Part::data;
    return {draft, review_of(*draft, watch)};
  } catch (const Error& error) {
    return {.faulty = faulty ? *faulty : part_at_fault(form, error.what(), watch.stop), .problem = error.what()};
  }
}

void ProjectMaker::check(const ProjectForm& form) {
  if (step_ != Step::editing) return;
  form_ = form;
  draft_.reset();
  if (form.name.empty()) return refuse(Part::about, tr("Give the project a name."));
  if (form.data.empty()) return refuse(Part::data, tr("Add a file or a folder to train on."));
  if (form.model.empty()) return refuse(Part::model, tr("Say which model to start from."));
  if (!form.parent.is_absolute()) return refuse(Part::options, tr("Choose a folder to keep the project in."));
  const CreationWatch watch = begin(Step::checking);
  const auto done = [this, stop = watch.stop](const Checked& result) {
    if (stop.stop_requested()) return;
    if (!result.draft) return refuse(result.faulty, result.problem);
    draft_ = result.draft;
    review_ = result.review;
    go_to(Step::reviewing);
  };
  const auto failed = [this, stop = watch.stop](const QString& cause) {
    if (!stop.stop_requested()) refuse(Part::start, cause);
  };
  work_.run(this, [form, watch] { return checked(form, watch); }, done, failed);
}

void ProjectMaker::make() {
  if (step_ != Step::reviewing) return;
  emit began(form_);
  const CreationWatch watch = begin(Step::making);
  // A cancel may come too late, and the project is then there all the same.
  const auto done = [this, folder = review_.folder, port = form_.port] {
    stop_.request_stop();
    draft_.reset();
    interrupted_ = false;
    emit made(folder, port);
    go_to(Step::editing);
  };
  const auto failed = [this, stop = watch.stop](const QString& cause) {
    if (!stop.stop_requested()) refuse(Part::start, cause);
  };
  work_.run(this, [draft = draft_, watch] { create_project(*draft, watch); }, done, failed);
}

void ProjectMaker::go_back() {
  stop_.request_stop();
  problem_.clear();
  interrupted_ = step_ == Step::making;
  go_to(interrupted_ ? Step::reviewing : Step::editing);
}

}  // namespace lullwork
