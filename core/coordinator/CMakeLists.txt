lullwork_room(USES methods runner)

find_package(OpenSSL 3 REQUIRED)
find_path(BOOST_INCLUDE_DIR boost/beast.hpp REQUIRED)
target_include_directories(lullwork_coordinator SYSTEM PRIVATE ${BOOST_INCLUDE_DIR})
target_link_libraries(lullwork_coordinator PRIVATE OpenSSL::SSL)
