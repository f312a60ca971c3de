// The error for a NaN or an infinity among weights, gradients or scores, which usually means that training has
// diverged.
#pragma once

#include "core/base/error.h"

namespace lullwork {

class NotFinite : public Error {
 public:
  using Error::Error;
};

}  // namespace lullwork
