// Does one small server carry ten thousand volunteers? ./run bench load [CASE...]
#include <QCoreApplication>

#include "core/base/process/this_process.h"
#include "tests/bench/load/served.h"
#include "tests/bench/targets.h"

int main(int argc, char** argv) {
  using namespace lullwork;
  const QCoreApplication application(argc, argv);
  allow_many_open_files();
  return run_cases(
      {{"crowd", crowd_case}, {"overload", overload_case}, {"fold", aggregate_case}, {"ledger", ledger_case}},
      {argv + 1, argv + argc});
}
