// This is the view model of the Chat page. It fetches and loads a model, and streams its answers.
#pragma once

#include <mutex>

#include "core/owner/chat/chat_request.h"
#include "ui/model/conditions.h"
#include "ui/model/volunteer_model.h"

namespace lullwork {

struct ChatSource {
  // The key is a project's key, `hosted_source` or `exported_source`.
  QString key;
  QString name;
  // The folder is set for the hosted project. Any other model is this PC's copy of a project's.
  Path folder;
  // This is set for a round of the hosted project that its owner has exported by number.
  std::optional<int64_t> round;

  QString identity() const { return QString("%1 %2 %3").arg(key, Wording::path(folder)).arg(round.value_or(-1)); }

  PublicKey project() const { return PublicKey(key.toStdString()); }
};

constexpr const char* hosted_source = "hosted";
constexpr const char* exported_source = "exported";

struct ChatExchange {
  std::string message;
  std::string answer;
  // This is the answer of the model as it began. It is absent unless that was asked too.
  std::optional<std::string> first_answer;
};

class ChatModel : public QObject {
  Q_OBJECT

 public:
  enum class Phase : uint8_t { idle, downloading, loading, answering };

  explicit ChatModel(VolunteerModel& model);
  ~ChatModel() override;

  Phase phase() const { return phase_; }
  const ChatSource& source() const { return source_; }
  const std::vector<ChatExchange>& exchanges() const { return exchanges_; }
  const Problem& problem() const { return problem_; }
  // Returns null unless this PC has a copy of the chosen model.
  const KeptModelView* kept_copy() const;
  // Returns the share of the download that is done.
  double downloaded() const;
  // Returns true once a loaded model has turned out to continue texts, and not to answer messages.
  bool continues_texts() const { return continues_texts_; }

  // Each model has a chat of its own, which lasts until the app ends.
  void choose(const ChatSource& source);
  void send(const std::string& message, const ChatSettings& settings, bool compares);
  void fetch_latest();
  void stop();
  void clear();
  // Stops, and ends the trainer, so that donation goes on. The next message loads the model again.
  void release();
  // While nobody watches, a download or an answer is finished, and then the chat is released.
  void set_watched(bool watched);

 signals:
  void changed();
  // The message got no answer, and has been taken out of the chat.
  void message_returned(const QString& message);

 private:
  struct Session;
  // The threads write their progress here, and the window's thread reads it a few times a second.
  struct Stream {
    mutable std::mutex mutex;
    double downloaded = 0;
    bool is_loaded = false;
    bool converses = true;
    ChatExchange answers;
  };

  void begin(Phase phase);
  void download(bool with_first_weights, const OnProblem& then);
  void generate(const ChatSettings& settings, bool compares);
  std::vector<ChatRequest> requests_for(const ChatSettings& settings, bool compares) const;
  void read_stream();
  void end(const Problem& problem);

  VolunteerModel& model_;
  ChatSource source_;
  std::vector<ChatExchange> exchanges_;
  std::map<QString, std::vector<ChatExchange>> other_chats_;
  Phase phase_ = Phase::idle;
  bool awaits_answer_ = false;
  bool continues_texts_ = false;
  bool watched_ = true;
  // After a failure, the next message has the copy checked, and mended if the project is online.
  bool suspects_copy_ = false;
  Problem problem_;
  std::stop_source stop_;
  std::shared_ptr<Stream> stream_ = std::make_shared<Stream>();
  QTimer stream_timer_;
  QTimer idle_timer_;
  // Only the queue's thread uses the session.
  std::unique_ptr<Session> session_;
  TaskQueue queue_;
};

}  // namespace lullwork
