// This fixture serves a project whose blobs are large enough for a transfer to be interrupted. Its volunteer has one
// finished result.
#pragma once

#include "core/crypto/certificate.h"
#include "core/net/network_access.h"
#include "core/net/url.h"
#include "core/volunteer/projects/project_client.h"
#include "tests/support/network/raw_posts.h"
#include "tests/support/test_project.h"

namespace lullwork {

struct Transfers {
  Transfers() {
    project.serve();
    snapshot = client().manifest().lines.at(0).head;
    result = finish_a_unit(volunteer);
    link.take_bytes_moved();
  }

  uint16_t port() const { return Url(project.invite().origin).port().value_or(0); }
  ProjectClient client(const std::stop_token& stop = {}) { return {project.invite(), link.transports(), stop}; }
  // This client uses a host name that only the tests' proxy knows, because loopback addresses are never proxied.
  ProjectClient distant_client() { return {{"https://project.test", project.invite().project_key}, link.transports()}; }
  std::string finish_a_unit(const SigningKey& who) {
    const Unit unit = client().lease(who, {"cpu", 1000}).unit.value_or(Unit{});
    delta = cache.add(flat_delta(unit.job, 0.01F));
    return sign(who, project.invite().project_key, Result{unit.id, {{"delta", delta}}, {{"loss", 1}}});
  }
  ResultAnswer announce(const SigningKey& who, const std::string& envelope) const {
    return decode_result_answer(post_with_nonce(project.invite(), "/v1/result", who, envelope).body);
  }
  ResultAnswer announce() const { return announce(volunteer, result); }

  // The weights take 3 MB, and a delta takes 200 kB.
  TestProject project{2, {{"model.width", "256"}, {"model.feed_forward", "512"}, {"volunteers", "2"}}};
  BlobFolder cache{project.scratch() / "cache"};
  NetworkAccess link;
  SigningKey volunteer = SigningKey::generate();
  BlobRef snapshot;
  BlobRef delta;
  std::string result;
};

}  // namespace lullwork
