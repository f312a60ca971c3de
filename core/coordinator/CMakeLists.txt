lullwork_room(SOURCES coordinator.cpp http_server.cpp ledger.cpp owner_jobs.cpp result_intake.cpp service.cpp
              USES methods runner)

find_package(OpenSSL 3 REQUIRED)
find_path(BOOST_INCLUDE_DIR boost/beast.hpp REQUIRED)
target_include_directories(lullwork_coordinator SYSTEM PRIVATE ${BOOST_INCLUDE_DIR})
target_link_libraries(lullwork_coordinator PRIVATE OpenSSL::SSL)
