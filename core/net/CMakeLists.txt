lullwork_room(SOURCES curl_transport.cpp home_link.cpp proxy.cpp retry.cpp shared_line.cpp USES base)

find_package(CURL REQUIRED)
target_link_libraries(lullwork_net PRIVATE CURL::libcurl)
