// A ProjectConnection carries requests to a project's server. It pins the project's current key, follows key rotations,
// adds nonces, and respects Retry-After.
#pragma once

#include <memory>
#include <optional>
#include <stop_token>

#include "core/net/transport.h"
#include "core/volunteer/projects/known_project.h"

namespace lullwork {

// Each request returns the body of a successful response. It throws a Refusal for what a Lullwork server refuses, and a
// NetworkError for any other response.
class ProjectConnection {
 public:
  ProjectConnection(Invite invite, TransportFactory make_transport, std::stop_token stop,
                    std::shared_ptr<KnownProject> known);

  const Invite& invite() const { return invite_; }
  KnownProject& known() const { return *known_; }
  void set_stop(std::stop_token stop) { stop_ = std::move(stop); }
  void read_as(const SigningKey& reader) { reader_ = reader; }
  bool has_reader() const { return reader_.has_value(); }
  // Returns whichever is more public: the invite's address, or the address that answered last.
  std::string address() const;

  // These three fill in the request's method and URL.
  std::string get(std::string_view path, TransportRequest request = {});
  std::string put(std::string_view path, TransportRequest request);
  std::string post(std::string_view path, const SigningKey& identity, const std::string& envelope);
  // Posts even after a stop and during a pause that the server has asked for, but gives up quickly.
  void post_on_leaving(std::string_view path, const SigningKey& identity, const std::string& envelope);

  // Throws a NetworkError during a pause that the server has asked for. It also fetches the key chain if that is due.
  // get() and post() call this themselves, but put() does not.
  void prepare();
  // Returns the key that must have signed this envelope from the server. If the envelope names another key, the key
  // chain is fetched first.
  PublicKey key_for(const std::string& envelope);

 private:
  std::string send_with_nonce(TransportRequest request, const SigningKey& identity, const std::stop_token& stop);
  std::string exchange(TransportRequest request, const std::stop_token& stop);
  TransportResponse send_following_rotation(const TransportRequest& request, const std::stop_token& stop);
  Transport& transport();
  void fetch_key_chain();

  Invite invite_;
  TransportFactory make_transport_;
  std::shared_ptr<KnownProject> known_;
  std::unique_ptr<Transport> transport_;
  PublicKey pinned_key_;
  std::string peer_;
  std::stop_token stop_;
  bool reached_once_ = false;
  std::optional<SigningKey> reader_;
};

}  // namespace lullwork
