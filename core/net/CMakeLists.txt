lullwork_room(SOURCES curl_transport.cpp retry.cpp USES base)

find_package(CURL REQUIRED)
target_link_libraries(lullwork_net PRIVATE CURL::libcurl)
