// The ManifestCache signs the project's manifest again only when the ledger's sequence has changed.
#pragma once

#include "core/coordinator/project_context.h"

namespace lullwork {

class ManifestCache {
 public:
  explicit ManifestCache(const ProjectContext& context) : context_(context) {}

  // Returns a signed envelope.
  const std::string& current();

 private:
  const ProjectContext& context_;
  int64_t sequence_ = -1;
  std::string manifest_;
};

}  // namespace lullwork
