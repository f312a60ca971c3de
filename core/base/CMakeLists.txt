lullwork_room()
lullwork_stamp_version()

# The simulation links its own versions of these files, which works only while each is an object file of its own.
set_source_files_properties(clock.cpp entropy.cpp process/child_process.cpp process/parallel.cpp posix/child_process.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# Found as a header, so that a bare GPU machine needs nothing more than a copy of it.
find_path(NLOHMANN_JSON_INCLUDE_DIR nlohmann/json.hpp REQUIRED)
target_include_directories(lullwork_base SYSTEM PUBLIC ${NLOHMANN_JSON_INCLUDE_DIR})
if(WIN32)
  target_link_libraries(lullwork_base PUBLIC advapi32 crypt32 iphlpapi ole32 shell32 uuid ws2_32)
else()
  target_link_libraries(lullwork_base PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
endif()
