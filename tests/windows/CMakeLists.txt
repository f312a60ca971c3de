# These are the tests of the code for Windows, which ./run wine runs. They lie beside the programs, and share their libraries.
find_package(CURL REQUIRED)
find_path(DOCTEST_INCLUDE_DIR doctest/doctest.h REQUIRED)
include_directories(SYSTEM ${DOCTEST_INCLUDE_DIR} ${NVML_INCLUDE_DIR})

add_executable(fake_program fake_program.cpp)
file(GLOB tests CONFIGURE_DEPENDS test_*.cpp)
# This is no unity build, since doctest names each test case after its line when clang-tidy reads it.
add_executable(test_windows ${tests} fake_counters.cpp main.cpp support.cpp)
foreach(program fake_program test_windows)
  lullwork_compile_options(${program})
  lullwork_add_resources(${program} "A test of Lullwork")
  target_compile_options(${program} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
endforeach()
target_link_libraries(test_windows PRIVATE lullwork_platform lullwork_crypto lullwork_net CURL::libcurl)
# The tests copy this program to other folders, where it must need no library beside it.
target_link_libraries(fake_program PRIVATE lullwork_base -static)

# These libraries stand in for hardware. Once a test has loaded one, the probes find it by its name alone.
add_library(nvml SHARED ../support/fake_nvml.cpp)
add_library(xinput1_4 SHARED fake_xinput.cpp)
foreach(library nvml xinput1_4)
  lullwork_compile_options(${library})
  set_target_properties(${library} PROPERTIES PREFIX "" RUNTIME_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/fakes)
  add_dependencies(test_windows ${library} fake_program)
endforeach()
target_include_directories(nvml SYSTEM PRIVATE ${NLOHMANN_JSON_INCLUDE_DIR})
target_compile_definitions(nvml PRIVATE NVML_LIB_EXPORT)
