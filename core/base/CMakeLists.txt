lullwork_room(SOURCES binary.cpp clock.cpp error.cpp files.cpp json.cpp log.cpp random.cpp text.cpp
                      translation.cpp posix/child_process.cpp posix/durable_files.cpp posix/local_time.cpp
                      posix/memory_file.cpp posix/this_process.cpp)

# Found as a header, so that a bare GPU machine needs nothing more than a copy of it.
find_path(NLOHMANN_JSON_INCLUDE_DIR nlohmann/json.hpp REQUIRED)
target_include_directories(lullwork_base SYSTEM PUBLIC ${NLOHMANN_JSON_INCLUDE_DIR})
target_link_libraries(lullwork_base PUBLIC Threads::Threads)
