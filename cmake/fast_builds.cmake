# Unity builds and precompiled headers. Most of a source file's compile time goes into the headers that all files share.

option(LULLWORK_UNITY "Compile the sources of each folder together" ON)

set(LULLWORK_COMMON_HEADERS <algorithm> <array> <chrono> <cmath> <filesystem> <format> <functional> <map> <memory> <mutex>
                            <optional> <ranges> <set> <span> <stop_token> <string> <thread> <variant> <vector>
                            <nlohmann/json.hpp>)

# Compiles the target's sources one folder at a time, so two files in a folder must not use the same private name.
# A source with compile options or definitions of its own is compiled alone.
function(lullwork_unity_build target)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    if(source MATCHES "[.]cpp$" AND NOT IS_ABSOLUTE ${source})
      string(MAKE_C_IDENTIFIER "in_${folder}" group)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${LULLWORK_UNITY} UNITY_BUILD_MODE GROUP UNITY_BUILD_RELOCATABLE ON)
endfunction()

# lullwork_precompiled_header(NAME [HEADER...]) precompiles the common headers and these. Link NAME to the libraries that
# the headers come from. A target that reuses it must be compiled with the same options.
function(lullwork_precompiled_header name)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  lullwork_compile_options(${name})
  target_include_directories(${name} SYSTEM PRIVATE ${NLOHMANN_JSON_INCLUDE_DIR})
  target_precompile_headers(${name} PRIVATE ${LULLWORK_COMMON_HEADERS} ${ARGN})
endfunction()
