// Runs a test program with its own virtual display, D-Bus buses and user folders.
#pragma once

#include <QObject>
#include <functional>
#include <memory>

namespace lullwork {

// Call this in initTestCase(). It reports the programs that are missing for a virtual display.
void require_display();
int run_on_display(const std::function<std::unique_ptr<QObject>()>& make_test, int argc, char** argv);

}  // namespace lullwork

#define WINDOW_TEST_MAIN(Test)                                                            \
  int main(int argc, char** argv) {                                                       \
    return lullwork::run_on_display([] { return std::make_unique<Test>(); }, argc, argv); \
  }
