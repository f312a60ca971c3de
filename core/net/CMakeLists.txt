lullwork_room(USES base PRECOMPILED core_headers)

find_package(CURL REQUIRED)
target_link_libraries(lullwork_net PRIVATE CURL::libcurl)
