lullwork_room(USES crypto PRECOMPILED core_headers)

find_package(OpenSSL 3 REQUIRED)
find_path(BOOST_INCLUDE_DIR boost/beast.hpp REQUIRED)
target_include_directories(lullwork_http SYSTEM PRIVATE ${BOOST_INCLUDE_DIR})
target_link_libraries(lullwork_http PRIVATE OpenSSL::SSL $<$<PLATFORM_ID:Windows>:mswsock>)

# Asio and Beast take a minute to compile, so a change to the room's other files does not wait for them.
set_source_files_properties(http_connection.cpp http_server.cpp server_certificates.cpp PROPERTIES UNITY_GROUP asio)
