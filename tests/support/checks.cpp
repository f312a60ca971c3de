#include "tests/support/checks.h"

namespace lullwork {

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "(no error)";
}

Path shared_data(const std::string& name) {
  return Path(qEnvironmentVariable("LULLWORK_TEST_DATA", "../shared/data").toStdString()) / name;
}

}  // namespace lullwork
