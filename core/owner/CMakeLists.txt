lullwork_room(SOURCES create_project.cpp hosted_project.cpp little_tales.cpp model_tools.cpp practice_project.cpp
                      project_folder.cpp rehearsal.cpp settings.cpp settings_file.cpp
              USES coordinator corpus)

find_path(TOMLPLUSPLUS_INCLUDE_DIR toml++/toml.h REQUIRED)
target_include_directories(lullwork_owner SYSTEM PRIVATE ${TOMLPLUSPLUS_INCLUDE_DIR})
