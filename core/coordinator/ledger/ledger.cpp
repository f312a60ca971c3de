#include "core/coordinator/ledger/ledger.h"

#include "core/coordinator/ledger/schema.h"

namespace lullwork {

Ledger::Ledger(const Path& path) : database_(path, ledger_schema()) {}

void Ledger::copy(const Path& from, const Path& to, const std::function<void()>& while_frozen) {
  Ledger reader(from);
  const Transaction snapshot = reader.transaction(Transaction::Kind::read);
  if (reader.database_.is_read_only_copy()) {
    // No other process has the ledger open, or SQLite could have used that process's index instead of making a copy.
    while_frozen();
  } else {
    Ledger writer(from);
    const Transaction write_lock = writer.transaction();
    // A read transaction sees the database as it was at the transaction's first read.
    reader.project().read();
    while_frozen();
  }
  reader.database_.copy_to(to);
}

}  // namespace lullwork
