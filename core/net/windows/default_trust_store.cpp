#include "core/base/process/this_process.h"
#include "core/net/trust_store.h"

namespace lullwork {

// Windows downloads a root certificate only when its own TLS needs it, so OpenSSL finds just a part of the store. The
// installed bundle has the public authorities, and the store adds those that a company or an antivirus has installed.
TrustStore default_trust_store() {
  const Path bundle = sibling_program("cacert.pem");
  return {.file = size_or_zero(bundle) > 0 ? bundle.string() : "", .native = true};
}

}  // namespace lullwork
