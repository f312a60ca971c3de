#include "core/coordinator/ledger/owner_job_table.h"

#include "core/jobs/job_json.h"

namespace lullwork {

void OwnerJobTable::push(const OwnerJob& work) {
  database_.execute("INSERT INTO owner_jobs (tag, job, may_fail) VALUES (?, ?, ?)",
                    {work.tag, job_to_text(work.job), int64_t{work.may_fail}});
  for (const Hash& hash : input_blobs(work.job))
    database_.execute("INSERT INTO job_inputs SELECT max(id), ? FROM owner_jobs", {hash});
}

std::optional<QueuedJob> OwnerJobTable::first() const {
  const std::optional<Row> row = database_.first("SELECT id, tag, job, may_fail FROM owner_jobs ORDER BY id LIMIT 1");
  if (!row) return std::nullopt;
  return QueuedJob{row->integer(0), {row->text(1), job_from_text(row->text(2)), row->integer(3) != 0}};
}

bool OwnerJobTable::remove(int64_t id) {
  database_.execute("DELETE FROM job_inputs WHERE job = ?", {id});
  return database_.first("DELETE FROM owner_jobs WHERE id = ? RETURNING id", {id}).has_value();
}

void OwnerJobTable::clear() {
  database_.execute("DELETE FROM job_inputs");
  database_.execute("DELETE FROM owner_jobs");
}

}  // namespace lullwork
