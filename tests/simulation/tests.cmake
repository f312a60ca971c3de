# Its own definitions of the clock, the child process and the writes are linked in place of the real ones.
file(GLOB_RECURSE simulation_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cpp)
list(FILTER simulation_sources EXCLUDE REGEX "/test_[^/]*$")
add_executable(simulate ${simulation_sources})
lullwork_compile_options(simulate)
target_link_libraries(simulate PRIVATE lullwork_owner lullwork_volunteer)

lullwork_integration_test(simulation/test_simulation.cpp)
add_dependencies(test_simulation simulate)
