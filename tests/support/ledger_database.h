// A ledger as a bare database, for what no command can do to it or tell of it.
#pragma once

#include "core/storage/database.h"

namespace lullwork {

inline Database ledger_database(const Path& file) { return {file, {"ledger", 0x4C574C47, {"", ""}}}; }

}  // namespace lullwork
