lullwork_room(SOURCES byte_range.cpp coordinator.cpp http_server.cpp ledger.cpp ledger_people.cpp owner_jobs.cpp
                      result_intake.cpp roster.cpp service.cpp upload_store.cpp
              USES methods runner)

find_package(OpenSSL 3 REQUIRED)
find_path(BOOST_INCLUDE_DIR boost/beast.hpp REQUIRED)
target_include_directories(lullwork_coordinator SYSTEM PRIVATE ${BOOST_INCLUDE_DIR})
target_link_libraries(lullwork_coordinator PRIVATE OpenSSL::SSL)
