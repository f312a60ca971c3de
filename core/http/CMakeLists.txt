lullwork_room(USES crypto PRECOMPILED core_headers)

find_package(OpenSSL 3 REQUIRED)
find_path(BOOST_INCLUDE_DIR boost/beast.hpp REQUIRED)
target_include_directories(lullwork_http SYSTEM PRIVATE ${BOOST_INCLUDE_DIR})
target_link_libraries(lullwork_http PRIVATE OpenSSL::SSL)
