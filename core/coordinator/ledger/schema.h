// Defines the ledger's tables, and the migrations that lead to them.
#pragma once

#include "core/storage/database.h"

namespace lullwork {

Schema ledger_schema();

}  // namespace lullwork
