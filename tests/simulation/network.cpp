#include "tests/simulation/network.h"

#include <array>
#include <fstream>

#include "core/base/process/signals.h"
#include "core/protocol/messages/work_messages.h"
#include "core/protocol/refusal.h"
#include "core/server/refusal_responses.h"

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
  TransportResponse send(const TransportRequest& request, const std::stop_token& stop) override {
    return network_.send(request, stop);
  }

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

bool Network::fault_happens(double probability, const char* fault) {
  if (world_.faults_stopped || !world_.happens(probability)) return false;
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

TransportResponse Network::send(const TransportRequest& request, const std::stop_token& stop) {
  const auto delay = [&] {
    return world_.between(0.01, fault_happens(fault_rates_.long_delay, "long delays") ? 30 : 0.3);
  };
  Packet packet{{request.method, request.url.substr(request.url.find("/v1/")), request.json}, request.offset};
  packet.request.authorization = request.authorization;
  if (request.upload_from)
    packet.request.body = read_file(*request.upload_from).substr(0, request.upload_end).substr(request.offset);
  travel(delay(), stop);
  if (fault_happens(fault_rates_.loss / 2, "answers of a proxy")) {
    constexpr std::array statuses = {200, 403, 404, 413};
    TransportResponse page{statuses.at(world_.random.below(statuses.size())), "<html>Just a moment...</html>"};
    if (request.download_to && page.status == 200) throw NetworkError("A web page came in place of the blob.");
    return page;
  }
  if (fault_happens(fault_rates_.repeat, "repeated requests")) deliver_later(packet);
  if (fault_happens(fault_rates_.loss, "lost or overtaken requests")) {
    if (request.upload_from) packet.request.body.resize(world_.random.below(packet.request.body.size() + 1));
    packet.cut = request.upload_from.has_value();
    if (packet.cut || world_.happens(0.5)) deliver_later(packet);
    throw NetworkError("The connection broke.");
  }
  HttpResponse response = response_to_packet(packet, request.idle_timeout_seconds, stop);
  travel(delay(), stop);
  const bool lost = fault_happens(fault_rates_.loss, "lost answers");
  if (lost) response.body.resize(world_.random.below(response.body.size() + 1));
  if (request.download_to && response.status == 200) take_download(request, response.body);
  if (lost) throw NetworkError("The connection broke.");
  if (packet.request.path == "/v1/result" && response.status == 200) {
    if (const auto receipt = decode_result_answer(response.body).receipt) receipts_.push_back(*receipt);
  }
  return {response.status, std::move(response.body)};
}

HttpResponse Network::response_to_packet(const Packet& packet, double timeout_seconds, const std::stop_token& stop) {
  const auto exchange = std::make_shared<Exchange>(server_, packet.offset);
  arrive(packet, exchange);
  if (!exchange->response && handlers_) {
    const CombinedStop ended(server_.life(), Machine::current()->life());
    const CombinedStop given_up(ended.token(), stop);
    const CombinedStop over(given_up.token(), exchange->answered.get_token());
    world_.scheduler.sleep(timeout_seconds, over.token());
  }
  exchange->gone = true;
  if (stop.stop_requested()) throw Stopped();
  const std::optional<HttpResponse> response = std::move(exchange->response);
  if (!response) throw NetworkError("The server does not answer.");
  return *response;
}

void Network::take_download(const TransportRequest& request, std::string_view bytes) {
  const Path path = request.download_to.value_or("");
  std::ofstream file(path, std::ios::binary | (request.offset > 0 ? std::ios::in : std::ios::trunc));
  if (!(file.seekp(request.offset) << bytes).flush()) fail("Cannot write {}.", path.string());
}

// The packet arrives later, when nobody is waiting for its response.
void Network::deliver_later(const Packet& packet) {
  world_.scheduler.spawn([this, packet, delay = world_.between(0, world_.happens(0.5) ? 1 : 60)] {
    if (!world_.scheduler.sleep(delay, world_.end.get_token())) return;
    const auto exchange = std::make_shared<Exchange>(server_, packet.offset);
    arrive(packet, exchange);
    exchange->gone = true;
  });
}

void Network::arrive(const Packet& packet, const std::shared_ptr<Exchange>& exchange) {
  if (!handlers_ || !server_.is_up()) return;
  const Machine::Scope there(&server_);
  const HttpRequest& request = packet.request;
  try {
    if (request.method == "PUT") store_upload(handlers_->upload_slot(request.path), packet.offset, request.body);
  } catch (const Refusal& refusal) {
    return exchange->send(response_to(refusal));
  }
  if (!packet.cut) handlers_->handle(request, exchange);
}

}  // namespace lullwork
