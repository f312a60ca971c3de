lullwork_program(lullwork-trainer SOURCES job_loop.cpp main.cpp self_test_report.cpp USES engine)

find_path(CLI11_INCLUDE_DIR CLI/CLI.hpp REQUIRED)
target_include_directories(lullwork-trainer SYSTEM PRIVATE ${CLI11_INCLUDE_DIR})
