// Runs a test program on a display, buses and user folders of its own.
#pragma once

#include <QObject>
#include <functional>
#include <memory>

namespace lullwork {

// For initTestCase().
void require_display();
int run_on_display(const std::function<std::unique_ptr<QObject>()>& make_test, int argc, char** argv);

}  // namespace lullwork

#define WINDOW_TEST_MAIN(Test)                                                            \
  int main(int argc, char** argv) {                                                       \
    return lullwork::run_on_display([] { return std::make_unique<Test>(); }, argc, argv); \
  }
