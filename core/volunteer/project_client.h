// The calls of the protocol, each tried once. Whatever it returns has passed its signature or hash check.
#pragma once

#include "core/net/transport.h"
#include "core/protocol/invite.h"
#include "core/protocol/project_messages.h"
#include "core/protocol/work_messages.h"

namespace lullwork {

// Trying again would be useless or unsafe, as when the server sends what the project did not sign.
class Hopeless : public Error {
 public:
  using Error::Error;
};

struct Assignment {
  Manifest manifest;
  std::optional<Unit> unit;
  // Why there is no unit.
  std::string reason;
  bool too_slow = false;
};

struct SignedReceipt {
  Receipt receipt;
  std::string envelope;
};

using BytesCallback = std::function<void(int64_t bytes_moved)>;

class ProjectClient {
 public:
  ProjectClient(Invite invite, const TransportFactory& make_transport, std::stop_token stop = {});

  Manifest manifest();
  ProjectStatus status();
  void download(const BlobRef& blob, const BlobFolder& cache, const BytesCallback& progress);

  Assignment lease(const SigningKey& identity, const LeaseRequest& request);
  void report(const SigningKey& identity, const ProgressReport& report);
  // Works after a stop too, and gives up quickly: the lease would run out by itself.
  void release(const SigningKey& identity, const Release& release);
  // Uploads from the cache whatever the server asks for.
  SignedReceipt deliver(const std::string& signed_result, const BlobFolder& cache, const BytesCallback& progress);

 private:
  // The body of a 200 answer. Anything else is a Refusal or a NetworkError.
  std::string send(const HttpCall& call);
  std::string post(std::string_view path, std::string json);
  Manifest checked_manifest(const std::string& envelope);

  Invite invite_;
  std::unique_ptr<Transport> transport_;
  std::stop_token stop_;
  bool reached_once_ = false;
  std::pair<int64_t, int64_t> newest_manifest_;
};

}  // namespace lullwork
