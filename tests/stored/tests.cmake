lullwork_test_library(stored_facts SOURCES stored/facts.cpp LINKS test_support)

lullwork_integration_test(stored/test_stored.cpp stored_facts)

add_executable(make_fixtures stored/make_fixtures.cpp)
lullwork_compile_as_test(make_fixtures)
target_link_libraries(make_fixtures PRIVATE stored_facts)
add_dependencies(make_fixtures ${programs})
