// This opens a ledger as a plain database, so that a test can read or change what no command exposes.
#pragma once

#include "core/coordinator/ledger/schema.h"
#include "core/storage/database.h"

namespace lullwork {

inline Database ledger_database(const Path& file) { return {file, ledger_schema()}; }

}  // namespace lullwork
