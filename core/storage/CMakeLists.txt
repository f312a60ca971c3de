lullwork_room(USES crypto net runner PRECOMPILED core_headers)

find_package(SQLite3 REQUIRED)
target_include_directories(lullwork_storage SYSTEM PRIVATE ${SQLite3_INCLUDE_DIRS})
target_link_libraries(lullwork_storage PRIVATE ${SQLite3_LIBRARIES})
