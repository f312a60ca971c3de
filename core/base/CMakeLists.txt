lullwork_room()
lullwork_stamp_version()

# Found as a header, so that a bare GPU machine needs nothing more than a copy of it.
find_path(NLOHMANN_JSON_INCLUDE_DIR nlohmann/json.hpp REQUIRED)
target_include_directories(lullwork_base SYSTEM PUBLIC ${NLOHMANN_JSON_INCLUDE_DIR})
target_link_libraries(lullwork_base PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
if(WIN32)
  target_link_libraries(lullwork_base PUBLIC ${LULLWORK_BASE_WINDOWS_LIBRARIES})
endif()
