lullwork_program(lullwork "Lullwork command line" USES owner volunteer PRECOMPILED core_headers)

find_path(INDICATORS_INCLUDE_DIR indicators/progress_bar.hpp REQUIRED)
target_include_directories(lullwork SYSTEM PRIVATE ${CLI11_INCLUDE_DIR} ${INDICATORS_INCLUDE_DIR})
