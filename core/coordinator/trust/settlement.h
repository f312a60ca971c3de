// Decides which pending credit is earned and which is void.
#pragma once

#include "core/coordinator/ledger/ledger.h"

namespace lullwork {

// Settles all the credit that no audit, probation or open round holds up any longer.
void settle_credit(Ledger& ledger);

}  // namespace lullwork
