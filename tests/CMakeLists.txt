find_package(Qt6 6.10 REQUIRED COMPONENTS Network Test Widgets)
find_package(rapidcheck REQUIRED)

# Programs find the trainer beside themselves, so the tests' folder links to the real ones.
set(programs lullwork lullwork-trainer lullwork-trainer-vulkan lullwork-desktop)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bin)
file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
foreach(program IN LISTS programs)
  file(CREATE_LINK ../../bin/${program} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${program} SYMBOLIC)
endforeach()

# What clang-tidy needs before it can read the sources.
add_custom_target(generated_sources)
add_dependencies(generated_sources lullwork_engine_vulkan_shaders)

include(kinds.cmake)
include(support/libraries.cmake)
include(support/vulkan/tools.cmake)
file(GLOB_RECURSE test_lists CONFIGURE_DEPENDS tests.cmake)
foreach(list IN LISTS test_lists)
  include(${list})
endforeach()
include(bench/benchmarks.cmake)

# CTest starts the tests with the highest cost first, so that no core waits for a long one at the end.
set_tests_properties(test_vulkan test_vulkan_crowd test_vulkan_subgroups_16 test_simulation test_methods test_joining test_stored
                     test_trainer test_volunteer test_fine_tuning PROPERTIES COST 1000)

# These tests need the same shaders. Side by side, each would compile them all.
set_tests_properties(test_vulkan test_vulkan_crowd PROPERTIES RESOURCE_LOCK shader_cache)

# These tests start processes that pass for games, which would pause the volunteers of any other test.
set_tests_properties(test_games test_yielding PROPERTIES RUN_SERIAL ON)
