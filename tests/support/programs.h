// These helpers run real programs as a user would.
#pragma once

#include <QProcess>
#include <map>
#include <nlohmann/json.hpp>

#include "core/base/files/files.h"
#include "core/base/json.h"

namespace lullwork {

using Words = std::vector<std::string>;

struct Finished {
  int status = -1;
  std::string out;
  std::string err;

  // Returns the JSON document that the program printed. If the program failed, throws with its standard error.
  Json json() const;
};

// This object owns a running program, and kills it on destruction.
class Running {
 public:
  Running(const Path& program, const Words& arguments, const std::map<std::string, std::string>& environment = {});
  // Starts `lullwork` with these arguments.
  explicit Running(const Words& arguments);
  ~Running();
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;

  QProcess& process() { return process_; }
  std::string first_line();
  // Waits for the program to end, and runs this thread's event loop meanwhile.
  Finished finish();

 private:
  QProcess process_;
};

Finished run_lullwork(const Words& arguments);

}  // namespace lullwork
