#include "ui/model/chat_model.h"

#include <QRandomGenerator>
#include <span>

#include "core/owner/chat/chat.h"
#include "core/platform/tested_device.h"
#include "core/volunteer/models/chat_pause.h"

namespace lullwork {
namespace {

constexpr int stream_interval_ms = 60;
// A chat that has been silent for this long gives the GPU back to the projects.
constexpr int idle_release_ms = 120'000;

}  // namespace

struct ChatModel::Session {
  // Donation pauses first, so that the GPU is free for the self-test.
  ModelRunner& open(const Path& home, const ChatSource& source, const RunOverrides& overrides) {
    if (!pause) pause.emplace(Home(home));
    pause->renew();
    if (!trainer) trainer = find_tested_device(overrides.device, {.threads = overrides.threads}, log_nowhere).options;
    ModelChoice choice{(source.folder.empty() ? Home(home).model_of(source.project()) : source.folder).string()};
    if (source.round) choice.round = *source.round;
    if (!runner) runner.emplace(choice, *trainer, CreationMonitor{.stop = lifetime.get_token()});
    return *runner;
  }

  // Any thread may use the stop source.
  std::stop_source lifetime;
  std::optional<TrainerOptions> trainer;
  std::optional<ChatPause> pause;
  std::optional<ModelRunner> runner;
  int64_t round = 0;
};

ChatModel::ChatModel(VolunteerModel& model) : model_(model), session_(std::make_unique<Session>()) {
  idle_timer_.setSingleShot(true);
  connect(&stream_timer_, &QTimer::timeout, this, &ChatModel::read_stream);
  connect(&idle_timer_, &QTimer::timeout, this, &ChatModel::release);
  connect(&model, &VolunteerModel::closing, this, &ChatModel::release);
  connect(&model, &VolunteerModel::changed, this, [this] {
    const bool is_unattended = idle_timer_.isActive() || (phase_ != Phase::idle && !watched_);
    if (model_.view().game_running && is_unattended) release();
  });
}

ChatModel::~ChatModel() {
  stop_.request_stop();
  session_->lifetime.request_stop();
}

double ChatModel::downloaded() const {
  const std::scoped_lock lock(stream_->mutex);
  return stream_->downloaded;
}

const KeptModelView* ChatModel::kept_copy() const { return kept_model_of(source_.project(), model_.view()); }

void ChatModel::choose(const ChatSource& source) {
  if (source.identity() == source_.identity()) return;
  release();
  other_chats_[source_.identity()] = std::exchange(exchanges_, other_chats_[source.identity()]);
  source_ = source;
  continues_texts_ = false;
  problem_ = {};
  emit changed();
}

void ChatModel::begin(Phase phase) {
  phase_ = phase;
  problem_ = {};
  stop_ = {};
  stream_ = std::make_shared<Stream>();
  idle_timer_.stop();
  stream_timer_.start(stream_interval_ms);
  emit changed();
}

void ChatModel::send(const std::string& message, const ChatSettings& settings, bool compares) {
  if (phase_ != Phase::idle || source_.key.isEmpty()) return;
  exchanges_.push_back({message, "", compares ? std::optional<std::string>("") : std::nullopt});
  awaits_answer_ = true;
  const KeptModelView* const copy = kept_copy();
  const bool suspects_copy = std::exchange(suspects_copy_, false);
  if (!source_.folder.empty() || (copy != nullptr && !suspects_copy && (copy->has_first_weights || !compares)))
    return generate(settings, compares);
  download(compares, [this, settings, compares](const Problem& problem) {
    const KeptModelView* const fetched = kept_copy();
    if (fetched == nullptr) return end(without_copy(problem));
    if (compares && !fetched->has_first_weights && !problem.summary.isEmpty()) return end(problem);
    generate(settings, compares);
  });
}

void ChatModel::fetch_latest() {
  if (phase_ == Phase::idle) download(false, [this](const Problem& problem) { end(problem); });
}

void ChatModel::download(bool with_first_weights, const OnProblem& then) {
  // The download replaces the files that a loaded model reads.
  queue_.run(this, [session = session_.get()] { session->runner.reset(); }, [] {}, [](const QString&) {});
  begin(Phase::downloading);
  const auto on_bytes = [stream = stream_](int64_t done, int64_t total) {
    const std::scoped_lock lock(stream->mutex);
    stream->downloaded = static_cast<double>(done) / static_cast<double>(std::max<int64_t>(1, total));
  };
  model_.update_model(source_.project(),
                      {.with_first_weights = with_first_weights, .on_bytes = on_bytes, .stop = stop_.get_token()}, this,
                      then);
}

// Each of the two models hears only its own answers, as far as it has given any.
std::vector<ChatRequest> ChatModel::requests_for(const ChatSettings& settings, bool compares) const {
  ChatRequest trained{
      .settings = settings, .message = exchanges_.back().message, .seed = QRandomGenerator::global()->generate()};
  ChatRequest first = trained;
  first.asks_first_model = true;
  for (const ChatExchange& exchange : std::span(exchanges_).first(exchanges_.size() - 1)) {
    trained.earlier.push_back({exchange.message, exchange.answer});
    first.earlier.push_back({exchange.message, exchange.first_answer.value_or(exchange.answer)});
  }
  return compares ? std::vector{trained, first} : std::vector{trained};
}

void ChatModel::generate(const ChatSettings& settings, bool compares) {
  begin(Phase::loading);
  const std::stop_token stop = stop_.get_token();
  const auto work = [session = session_.get(), stream = stream_, requests = requests_for(settings, compares), stop,
                     home = model_.home(), source = source_, round = kept_copy() == nullptr ? 0 : kept_copy()->round,
                     overrides = model_.overrides()] {
    if (stop.stop_requested()) return QString();
    // The copy may have been replaced by the final model since it was loaded.
    if (std::exchange(session->round, round) != round) session->runner.reset();
    ModelRunner& runner = session->open(home, source, overrides);
    for (const ChatRequest& request : requests) {
      const auto on_text = [&](const std::string& text) {
        const std::scoped_lock lock(stream->mutex);
        stream->is_loaded = true;
        stream->converses = runner.converses();
        (request.asks_first_model ? stream->answers.first_answer.emplace() : stream->answers.answer) = text;
      };
      try {
        on_text(answer_in_chat(runner, request, on_text, stop));
      } catch (const UsageError& refusal) {
        return QString::fromUtf8(refusal.what());
      }
    }
    return QString();
  };
  const auto finish = [this, stop](const Problem& problem) {
    if (!stop.stop_requested()) end(problem);
  };
  queue_.run(
      this, work, [finish](const QString& refusal) { finish({refusal, {}}); },
      [this, finish](const QString& cause) {
        suspects_copy_ = true;
        finish({tr("The model could not answer. Send the message again to try once more."), cause});
      });
}

void ChatModel::read_stream() {
  if (const std::scoped_lock lock(stream_->mutex); awaits_answer_ && stream_->is_loaded) {
    phase_ = Phase::answering;
    continues_texts_ = !stream_->converses;
    exchanges_.back().answer = stream_->answers.answer;
    if (stream_->answers.first_answer) exchanges_.back().first_answer = stream_->answers.first_answer;
  }
  emit changed();
}

void ChatModel::end(const Problem& problem) {
  read_stream();
  if (std::exchange(awaits_answer_, false) && phase_ != Phase::answering) {
    emit message_returned(QString::fromStdString(exchanges_.back().message));
    exchanges_.pop_back();
  }
  phase_ = Phase::idle;
  problem_ = problem;
  stream_timer_.stop();
  idle_timer_.start(watched_ ? idle_release_ms : 0);
  emit changed();
}

void ChatModel::stop() {
  if (phase_ == Phase::idle) return;
  stop_.request_stop();
  end({});
}

void ChatModel::clear() {
  stop();
  exchanges_.clear();
  problem_ = {};
  emit changed();
}

void ChatModel::set_watched(bool watched) {
  watched_ = watched;
  if (!watched && phase_ == Phase::idle) release();
}

void ChatModel::release() {
  stop();

  idle_timer_.stop();
  const auto close = [session = session_.get()] {
    session->runner.reset();
    session->pause.reset();
  };
  queue_.run(this, close, [] {}, [](const QString&) {});
}

}  // namespace lullwork
