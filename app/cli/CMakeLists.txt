lullwork_program(lullwork SOURCES main.cpp model_commands.cpp progress_bar.cpp project_commands.cpp
                                  volunteer_commands.cpp
                 USES owner volunteer)

find_path(INDICATORS_INCLUDE_DIR indicators/progress_bar.hpp REQUIRED)
target_include_directories(lullwork SYSTEM PRIVATE ${CLI11_INCLUDE_DIR} ${INDICATORS_INCLUDE_DIR})
