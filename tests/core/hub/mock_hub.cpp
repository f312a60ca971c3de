#include "tests/core/hub/mock_hub.h"

#include <QNetworkProxy>
#include <QTcpServer>
#include <QTcpSocket>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/architecture/model_layout.h"
#include "core/architecture/model_weights.h"
#include "core/base/json.h"
#include "core/base/text/text.h"
#include "core/crypto/sha256.h"
#include "core/tensors/files/safetensors.h"

namespace lullwork {
namespace {

std::string head_of(int status, const std::string& headers, size_t length) {
  return formatted("HTTP/1.1 {} Status\r\n{}Content-Length: {}\r\nConnection: close\r\n\r\n", status, headers, length);
}

std::string refusal(int status, const std::string& code) {
  return head_of(status, "X-Error-Code: " + code + "\r\n", 0);
}

std::string header_in(const QByteArray& message, const QByteArray& name) {
  for (const QByteArray& line : message.split('\n')) {
    if (line.startsWith(name + ": ")) return line.mid(name.size() + 2).trimmed().toStdString();
  }
  return {};
}

}  // namespace

ModelShape small_llama() {
  return {.vocabulary = 256,
          .context = 64,
          .layers = 2,
          .width = 32,
          .heads = 4,
          .feed_forward = 96,
          .norm_epsilon = 1e-6,
          .stated_key_value_heads = 2,
          .stated_positions = 64,
          .tied_head = true};
}

FileSet small_llama_files(int shards, uint64_t seed) {
  FileSet files = {{"config.json", R"({"model_type": "llama", "architectures": ["LlamaForCausalLM"], "vocab_size": 256,
      "max_position_embeddings": 64, "num_hidden_layers": 2, "hidden_size": 32, "num_attention_heads": 4,
      "num_key_value_heads": 2, "intermediate_size": 96, "tie_word_embeddings": true})"},
                   {"tokenizer.json", "{}"},
                   {"README.md", "---\nlanguage: en\nlicense: mit\n---\nlicense: none\n"}};
  std::map<std::string, std::string> values;
  std::map<std::string, StoredTensors> parts;
  Json index;
  for (const auto& [name, tensor] : random_weights(small_llama(), 0.1, seed)) {
    const std::string file =
        shards == 1 ? "model.safetensors" : formatted("model-{}.safetensors", values.size() % shards);
    values[name] = encode_values(tensor.values, NumberType::bf16);
    parts[file][name] = {NumberType::bf16, tensor.shape, values[name]};
    index["weight_map"][name] = file;
  }
  for (const auto& [file, tensors] : parts) files[file] = encode_stored_tensors(tensors);
  if (shards > 1) files["model.safetensors.index.json"] = to_text(index);
  return files;
}

MockHub::MockHub() {
  const std::future<void> listening = listening_.get_future();
  start();
  listening.wait();
  for (const char* const name :
       {"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", "HF_TOKEN_PATH", "HF_HOME", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE",
        "HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE", "HF_HUB_DISABLE_IMPLICIT_TOKEN"}) {
    qunsetenv(name);
  }
  qputenv("XDG_CACHE_HOME", (home() / ".cache").string());
  qputenv("HF_ENDPOINT", formatted("http://127.0.0.1:{}/", port_));
}

MockHub::~MockHub() {
  // No later test may reach the real hub.
  qputenv("HF_HUB_OFFLINE", "1");
  quit();
  wait();
}

void MockHub::change(const std::function<void(HubState&)>& edit) {
  const std::scoped_lock lock(mutex_);
  edit(state_);
}

void MockHub::limit_rate(int requests, int seconds) {
  change([&](HubState& state) {
    state.requests.clear();
    state.rate_limited = requests;
    state.rate_limit_headers =
        formatted("RateLimit: \"api\";r=0;t={}\r\nRateLimit-Policy: \"fixed window\";\"api\";q=500;w=300\r\n", seconds);
  });
}

HubState MockHub::state() const {
  const std::scoped_lock lock(mutex_);
  return state_;
}

void MockHub::run() {
  QTcpServer hub;
  QTcpServer storage;
  for (QTcpServer* const server : {&hub, &storage}) {
    server->setProxy(QNetworkProxy::NoProxy);
    server->listen(QHostAddress::LocalHost);
    connect(server, &QTcpServer::newConnection, server, [this, server, is_storage = server == &storage] {
      QTcpSocket* const client = server->nextPendingConnection();
      connect(client, &QTcpSocket::readyRead, client, [this, client, is_storage] { serve(client, is_storage); });
    });
  }
  port_ = hub.serverPort();
  storage_port_ = storage.serverPort();
  listening_.set_value();
  exec();
}

// On loopback, a request arrives whole.
void MockHub::serve(QTcpSocket* client, bool storage) {
  const QByteArray message = client->readAll();
  const QList<QByteArray> words = message.split(' ');
  const HubState::Request request{words.value(0).toStdString(), words.value(1).toStdString(),
                                  header_in(message, "Authorization"), header_in(message, "Range"), storage};
  const std::scoped_lock lock(mutex_);
  state_.requests.push_back(request);
  if (state_.outages > 0) {
    --state_.outages;
    client->write(head_of(503, "", 0).c_str());
  } else if (state_.rate_limited > 0) {
    --state_.rate_limited;
    client->write(head_of(429, state_.rate_limit_headers, 0).c_str());
  } else if (storage || request.path.starts_with("/small/")) {
    return send_file(client, request);
  } else {
    client->write(answer_hub(request).c_str());
  }
  client->disconnectFromHost();
}

std::string MockHub::answer_hub(const HubState::Request& request) const {
  const bool allowed = state_.token.empty() || request.authorisation == "Bearer " + state_.token;
  if (request.path.find(model) == std::string::npos || (!allowed && !state_.gated)) return refusal(401, "RepoNotFound");
  if (request.path.starts_with("/api/")) {
    const bool known =
        request.path.ends_with("/main?blobs=true") || request.path.ends_with(state_.commit + "?blobs=true");
    return known ? head_of(200, "", listing().size()) + listing() : refusal(404, "RevisionNotFound");
  }
  if (!allowed) return refusal(403, "GatedRepo");
  const std::string name = Path(request.path).filename().string();
  if (request.path != formatted("/{}/resolve/{}/{}", model, state_.commit, name) || !state_.files.contains(name)) {
    return refusal(404, "EntryNotFound");
  }
  if (!name.ends_with(".safetensors")) return head_of(307, formatted("Location: /small/{}\r\n", name), 0);
  const std::string& bytes = state_.files.at(name);
  return head_of(302,
                 formatted("Location: http://127.0.0.1:{}/{}\r\nX-Linked-Etag: \"{}\"\r\nX-Linked-Size: {}\r\n",
                           storage_port_, name, sha256(bytes), bytes.size()),
                 0);
}

std::string MockHub::listing() const {
  Json json = {{"sha", state_.commit}};
  for (const auto& [name, bytes] : state_.files) {
    Json& file = json["siblings"].emplace_back(Json{{"rfilename", name}});
    if (!state_.plain) file["size"] = bytes.size();
    if (!state_.plain && name.ends_with(".safetensors")) file["lfs"] = {{"sha256", sha256(bytes)}};
  }
  if (state_.plain) return to_text(json);
  json["private"] = !state_.token.empty() && !state_.gated;
  json["gated"] = state_.gated ? Json("manual") : Json(false);
  json["cardData"] = {{"license", "mit"}};
  return to_text(json);
}

void MockHub::send_file(QTcpSocket* client, const HubState::Request& request) {
  std::string bytes = state_.files.at(Path(request.path).filename().string());
  const bool whole_weights = request.to_storage && (request.range.empty() || request.range.ends_with('-'));
  if (whole_weights && state_.damage) state_.damage(bytes);
  // The storage's own ETag looks like a SHA-256, but is not one.
  std::string headers = formatted("ETag: \"{}\"\r\n", std::string(request.to_storage ? 64 : 40, 'e'));
  const bool ranged = !request.range.empty() && !state_.plain;
  if (ranged) {
    const size_t size = bytes.size();
    const size_t first = std::stoul(request.range.substr(request.range.find('=') + 1));
    const std::string last = request.range.substr(request.range.find('-') + 1);
    bytes = bytes.substr(first, last.empty() ? size : std::stoul(last) + 1 - first);
    headers += formatted("Content-Range: bytes {}-{}/{}\r\n", first, first + bytes.size() - 1, size);
  }
  client->write(head_of(ranged ? 206 : 200, headers, bytes.size()).c_str());
  const bool stalls = whole_weights && state_.stall_after >= 0;
  if (whole_weights) {
    const int64_t limit = std::exchange(stalls ? state_.stall_after : state_.drop_after, -1);
    if (limit >= 0) bytes.resize(limit);
    state_.weight_bytes_sent += std::ssize(bytes);
  }
  if (request.method != "HEAD") client->write(bytes.data(), std::ssize(bytes));
  if (!stalls) client->disconnectFromHost();
}

}  // namespace lullwork
