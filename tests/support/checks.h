// These assertions and helpers add what Qt Test lacks.
#pragma once

#include <QTest>
#include <functional>

#include "core/base/files/files.h"

namespace lullwork {

// Returns the message of the exception that the action throws, or "(no error)".
std::string error_of(const std::function<void()>& action);

// Returns the path of a file in the public test data. The file may be absent.
Path shared_data(const std::string& name);

}  // namespace lullwork

#define VERIFY_CONTAINS(text, part)                                                       \
  do {                                                                                    \
    const std::string& whole_text = std::string(text);                                    \
    QVERIFY2(whole_text.find(part) != std::string::npos, ("Got: " + whole_text).c_str()); \
  } while (false)

#define VERIFY_FAILS(statement, part) VERIFY_CONTAINS(lullwork::error_of([&] { statement; }), part)

#define REQUIRE_SHARED_DATA(path)                                                     \
  do {                                                                                \
    if (!std::filesystem::exists(path)) {                                             \
      if (qgetenv("CI") == "true") QFAIL("The public test data is absent.");          \
      QSKIP("The public test data is absent. Set LULLWORK_TEST_DATA to its folder."); \
    }                                                                                 \
  } while (false)
