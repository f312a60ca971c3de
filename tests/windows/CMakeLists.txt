# This project builds the code for Windows and its tests. It works alone, which is how ./run wine builds it with MinGW,
# or as a part of the whole build.
cmake_minimum_required(VERSION 3.25)
project(LullworkOnWindows LANGUAGES CXX RC)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
include(../../cmake/version.cmake)
include(../../cmake/rooms.cmake)
set(core ${LULLWORK_ROOT}/core)

if(MINGW)
  # These folders are searched last, because they belong to Linux environments and hold Linux's own headers too.
  list(TRANSFORM LULLWORK_HEADERS PREPEND "SHELL:-idirafter \"")
  list(TRANSFORM LULLWORK_HEADERS APPEND "\"")
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${LULLWORK_HEADERS}>")
  include_directories(SYSTEM older_compilers)
  add_link_options(-static)

  # The Vulkan trainer is built from its own build files. Its headers are in the folders above, so nothing is searched
  # for.
  foreach(library CLI11 NLOHMANN_JSON VULKAN)
    set(${library}_INCLUDE_DIR ${CMAKE_CURRENT_SOURCE_DIR}/older_compilers)
  endforeach()
  set(LULLWORK_TORCH OFF)
  set(LULLWORK_VULKAN ON)
  find_package(Threads REQUIRED)
  foreach(folder core/base core/tensors core/architecture core/jobs core/engine app/trainer)
    add_subdirectory(${LULLWORK_ROOT}/${folder} ${folder})
  endforeach()
  target_sources(lullwork_base PRIVATE older_compilers/narrow_paths.cpp)
  target_link_options(lullwork_base INTERFACE LINKER:--wrap=mbrtowc,--undefined=__wrap_mbrtowc)
else()
  find_path(DOCTEST_INCLUDE_DIR doctest/doctest.h REQUIRED)
  include_directories(SYSTEM ${DOCTEST_INCLUDE_DIR} ${NVML_INCLUDE_DIR})
endif()

# The sources have relative paths, because lullwork_unity_build() compiles a source with an absolute path alone.
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${core}/*/windows/*.cpp ${core}/platform/nvidia/*.cpp
     ${core}/platform/program_names.cpp ${core}/platform/system_proxy.cpp)
list(FILTER sources EXCLUDE REGEX "/core/base/windows/")
add_library(on_windows STATIC ${sources} ${core}/crypto/key_file.cpp)
lullwork_compile_options(on_windows)
lullwork_unity_build(on_windows)
target_link_libraries(on_windows PUBLIC lullwork_base ${LULLWORK_PLATFORM_WINDOWS_LIBRARIES})

add_executable(fake_program fake_program.cpp)
file(GLOB tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.cpp)
add_executable(test_windows ${tests} fake_counters.cpp main.cpp support.cpp)
# This is no unity build, since doctest names each test case after its line when clang-tidy reads it.
# main.cpp must define a macro before anything includes doctest's header.
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
foreach(program fake_program test_windows)
  lullwork_compile_options(${program})
  lullwork_add_manifest(${program})
  target_link_libraries(${program} PRIVATE on_windows)
endforeach()

# These libraries stand in for hardware. Once a test has loaded one, the probes find it by its name alone.
add_library(nvml SHARED ../support/fake_nvml.cpp)
add_library(xinput1_4 SHARED fake_xinput.cpp)
foreach(library nvml xinput1_4)
  lullwork_compile_options(${library})
  set_target_properties(${library} PROPERTIES PREFIX "" WINDOWS_EXPORT_ALL_SYMBOLS ON
                                              RUNTIME_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/fakes)
  add_dependencies(test_windows ${library} fake_program)
endforeach()
target_compile_definitions(nvml PRIVATE NVML_LIB_EXPORT)

# This target holds all other code that needs neither Qt nor libtorch. It can be compiled here, but not linked.
if(MINGW)
  file(GLOB_RECURSE rest CONFIGURE_DEPENDS RELATIVE ${LULLWORK_ROOT} ${core}/*.cpp ${LULLWORK_ROOT}/app/cli/*.cpp)
  list(FILTER rest EXCLUDE REGEX "/(posix|linux|windows|base|tensors|architecture|jobs|engine|parquet)/")
  list(TRANSFORM rest PREPEND ${LULLWORK_ROOT}/)
  add_library(portable_code OBJECT EXCLUDE_FROM_ALL ${rest})
  lullwork_compile_options(portable_code)
  target_compile_options(portable_code PRIVATE -fsyntax-only -w)
  target_compile_definitions(portable_code PRIVATE LULLWORK_PARQUET_MODULE="lullwork-parquet.dll")
endif()
