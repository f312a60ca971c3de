// The cases of ./run bench load share a project that the real program serves on loopback.
#pragma once

#include "core/volunteer/projects/project_client.h"
#include "tests/support/programs.h"
#include "tests/support/test_project.h"

namespace lullwork {

class Served {
 public:
  // `prepare` gets the folder before it is served. On return, the server's own trainer has nothing left to do.
  Served(int64_t rounds, const Overrides& overrides, const std::function<void(const ProjectFolder&)>& prepare = {});

  const TestProject& project() const { return project_; }
  const Invite& invite() const { return invite_; }
  int64_t process() const { return process_; }
  ProjectClient client() const { return {invite_, curl_transport}; }
  std::unique_ptr<Transport> connection() const;
  bool has_job() const;

 private:
  TestProject project_;
  std::unique_ptr<Running> server_;
  int64_t process_ = 0;
  Invite invite_;
};

double quantile(std::vector<double> values, double fraction);
// Returns the process's peak resident memory, or zero once the process has ended.
double peak_megabytes(int64_t process);
// Calls action(0) to action(count - 1), each on a thread of its own.
void all_at_once(int count, const std::function<void(size_t number)>& action);

void crowd_case();
void overload_case();
void aggregate_case();
void ledger_case();

}  // namespace lullwork
