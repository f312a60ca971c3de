lullwork_program(lullwork-trainer USES engine)

find_path(CLI11_INCLUDE_DIR CLI/CLI.hpp REQUIRED)
target_include_directories(lullwork-trainer SYSTEM PRIVATE ${CLI11_INCLUDE_DIR})
