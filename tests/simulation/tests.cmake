# The linker takes the simulation's own clock, entropy, threads, child process and writes in place of the real ones.
# The program is optimised, because its test runs hundreds of seeds.
file(GLOB_RECURSE simulation_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} simulation/*.cpp)
list(FILTER simulation_sources EXCLUDE REGEX "/test_[^/]*$")
add_executable(simulate ${simulation_sources})
lullwork_compile_options(simulate)
lullwork_unity_build(simulate)
target_precompile_headers(simulate REUSE_FROM core_headers)
target_link_libraries(simulate PRIVATE lullwork_owner lullwork_volunteer)

lullwork_integration_test(simulation/test_simulation.cpp)
add_dependencies(test_simulation simulate)
