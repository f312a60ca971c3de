#include "tests/simulation/network.h"

#include <array>
#include <fstream>

#include "core/base/process/signals.h"
#include "core/protocol/refusal.h"
#include "core/protocol/messages/work_messages.h"

namespace lullwork {
namespace {

// Stores the bytes as the real HTTP server does.
void store_upload(const std::optional<UploadSlot>& slot, int64_t offset, const std::string& bytes) {
  std::ofstream file;
  if (slot) file.open(slot->file, std::ios::binary | std::ios::in | std::ios::ate);
  if (!slot || !file) throw Refusal(RefusalCode::not_found, "No upload is expected there.");
  if (offset > file.tellp()) throw Refusal(RefusalCode::wrong_offset, "The upload starts too late.");
  if (!(file.seekp(offset) << bytes).flush()) throw Refusal(RefusalCode::unavailable, "The upload cannot be stored.");
}

}  // namespace

class Network::Wire : public Transport {
 public:
  explicit Wire(Network& network) : network_(network) {}
  TransportResponse send(const TransportRequest& call, const std::stop_token& stop) override { return network_.send(call, stop); }

 private:
  Network& network_;
};

class Network::Exchange : public Reply {
 public:
  Exchange(const Machine& server, int64_t offset) : server_(server), offset_(offset) {}

  void send(HttpResponse sent) override {
    if (!server_.is_up()) return;
    if (const std::optional<Path> file = sent.file) {
      if (std::filesystem::exists(*file)) {
        const std::string whole = read_file(*file);
        sent.body = whole.substr(std::min<size_t>(offset_, whole.size()));
      } else {
        sent = response_to({RefusalCode::not_found, "That blob is no longer kept."});
      }
    }
    response = std::move(sent);
    answered.request_stop();
  }
  bool client_is_gone() const override { return gone; }

  std::optional<HttpResponse> response;
  std::stop_source answered;
  bool gone = false;

 private:
  const Machine& server_;
  int64_t offset_;
};

TransportFactory Network::transports() {
  return [this](const std::string& /*tls_pin*/) { return std::make_unique<Wire>(*this); };
}

bool Network::strikes(double probability, const char* fault) {
  if (world_.is_calm || !world_.happens(probability)) return false;
  Machine::current()->count_fault(fault);
  return true;
}

void Network::travel(double seconds, const std::stop_token& stop) {
  const Machine& client = *Machine::current();
  const CombinedStop either(stop, client.life());
  world_.scheduler.sleep(seconds, either.token());
  if (stop.stop_requested()) throw Stopped();
  if (!client.is_up() || world_.scheduler.now() < std::max(client.faults.offline_until, server_.faults.offline_until))
    throw NetworkError("The line is down.");
}

TransportResponse Network::send(const TransportRequest& call, const std::stop_token& stop) {
  const auto delay = [&] { return world_.between(0.01, strikes(weather_.long_delay, "long delays") ? 30 : 0.3); };
  Packet packet{{call.method, call.url.substr(call.url.find("/v1/")), call.json}, call.offset};
  packet.request.authorization = call.authorization;
  if (call.upload_from)
    packet.request.body = read_file(*call.upload_from).substr(0, call.upload_end).substr(call.offset);
  travel(delay(), stop);
  if (strikes(weather_.loss / 2, "answers of a proxy")) {
    constexpr std::array statuses = {200, 403, 404, 413};
    TransportResponse page{statuses.at(world_.chance.below(statuses.size())), "<html>Just a moment...</html>"};
    if (call.download_to && page.status == 200) throw NetworkError("A web page came in place of the blob.");
    return page;
  }
  if (strikes(weather_.repeat, "repeated requests")) send_astray(packet);
  if (strikes(weather_.loss, "lost or overtaken requests")) {
    if (call.upload_from) packet.request.body.resize(world_.chance.below(packet.request.body.size() + 1));
    packet.cut = call.upload_from.has_value();
    if (packet.cut || world_.happens(0.5)) send_astray(packet);
    throw NetworkError("The connection broke.");
  }
  HttpResponse response = answer_to(packet, call.idle_timeout_seconds, stop);
  travel(delay(), stop);
  const bool lost = strikes(weather_.loss, "lost answers");
  if (lost) response.body.resize(world_.chance.below(response.body.size() + 1));
  if (call.download_to && response.status == 200) take_download(call, response.body);
  if (lost) throw NetworkError("The connection broke.");
  if (packet.request.path == "/v1/result" && response.status == 200) {
    if (const auto receipt = decode_result_answer(response.body).receipt) receipts_.push_back(*receipt);
  }
  return {response.status, std::move(response.body)};
}

HttpResponse Network::answer_to(const Packet& packet, double patience, const std::stop_token& stop) {
  const auto exchange = std::make_shared<Exchange>(server_, packet.offset);
  arrive(packet, exchange);
  if (!exchange->response && handlers_) {
    const CombinedStop ended(server_.life(), Machine::current()->life());
    const CombinedStop given_up(ended.token(), stop);
    const CombinedStop over(given_up.token(), exchange->answered.get_token());
    world_.scheduler.sleep(patience, over.token());
  }
  exchange->gone = true;
  if (stop.stop_requested()) throw Stopped();
  const std::optional<HttpResponse> response = std::move(exchange->response);
  if (!response) throw NetworkError("The server does not answer.");
  return *response;
}

void Network::take_download(const TransportRequest& call, std::string_view bytes) {
  const Path path = call.download_to.value_or("");
  std::ofstream file(path, std::ios::binary | (call.offset > 0 ? std::ios::in : std::ios::trunc));
  if (!(file.seekp(call.offset) << bytes).flush()) fail("Cannot write {}.", path.string());
}

// The packet arrives later, when nobody is waiting for its response.
void Network::send_astray(const Packet& packet) {
  world_.scheduler.spawn([this, packet, delay = world_.between(0, world_.happens(0.5) ? 1 : 60)] {
    if (!world_.scheduler.sleep(delay, world_.end.get_token())) return;
    const auto exchange = std::make_shared<Exchange>(server_, packet.offset);
    arrive(packet, exchange);
    exchange->gone = true;
  });
}

void Network::arrive(const Packet& packet, const std::shared_ptr<Exchange>& exchange) {
  if (!handlers_ || !server_.is_up()) return;
  const Machine::Presence there(&server_);
  const HttpRequest& request = packet.request;
  try {
    if (request.method == "PUT") store_upload(handlers_->upload_slot(request.path), packet.offset, request.body);
  } catch (const Refusal& refusal) {
    return exchange->send(response_to(refusal));
  }
  if (!packet.cut) handlers_->handle(request, exchange);
}

}  // namespace lullwork
