// Runs real programs, as a user would.
#pragma once

#include <QProcess>
#include <map>

#include "core/base/files/files.h"
#include "core/base/json.h"

namespace lullwork {

using Words = std::vector<std::string>;

struct Finished {
  int status = -1;
  std::string out;
  std::string err;

  // Throws, with the program's complaint, unless it succeeded and printed one JSON document.
  Json json() const;
};

// It is killed if it still runs when this goes.
class Running {
 public:
  Running(const Path& program, const Words& arguments, const std::map<std::string, std::string>& environment = {});
  // The command line program.
  explicit Running(const Words& arguments);
  ~Running();
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;

  QProcess& process() { return process_; }
  std::string first_line();
  // Keeps this thread's event loop turning meanwhile.
  Finished finish();

 private:
  QProcess process_;
};

Finished run_lullwork(const Words& arguments);

}  // namespace lullwork
