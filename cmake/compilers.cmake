# What differs between compilers: GCC for Linux, MinGW for Windows, and MSVC for the CUDA trainer on Windows.
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH LULLWORK_ROOT)

if(MSVC)
  set(LULLWORK_OPTIONS /W3 /utf-8 /permissive- /bigobj /Zc:__cplusplus /Zc:preprocessor /external:W0
                       /wd4068 /wd5030) # Those two are about GCC's pragmas and attributes, which only add speed.
  set(LULLWORK_EXACT_OPTIONS /fp:precise)
  # libtorch uses this OpenMP runtime, and a process must not have two.
  set(LULLWORK_OPENMP_OPTIONS /openmp:llvm)
else()
  set(LULLWORK_OPTIONS -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers)
  set(LULLWORK_EXACT_OPTIONS -O3 -ffp-contract=off)
  set(LULLWORK_OPENMP_OPTIONS -fopenmp)
  # Without these, the loops of core/tensors/simd/cpu_lanes.h are not vectorised. None of them changes a result.
  set(LULLWORK_LANE_OPTIONS -fopenmp-simd -fno-math-errno -fno-trapping-math)
endif()

if(MINGW)
  # A unity file can have more sections than the usual object format holds.
  list(APPEND LULLWORK_OPTIONS -Wa,-mbig-obj)
endif()

function(lullwork_compile_options target)
  target_include_directories(${target} PRIVATE ${LULLWORK_ROOT})
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${LULLWORK_OPTIONS}>")
  set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${LULLWORK_WARNINGS_AS_ERRORS})
  if(WIN32)
    target_compile_definitions(${target} PRIVATE NOMINMAX WIN32_LEAN_AND_MEAN UNICODE _UNICODE _WIN32_WINNT=0x0A00
                                                 _CRT_SECURE_NO_WARNINGS)
  endif()
endfunction()

# Gives a Windows program its icon, its version data and the manifest that makes its arguments, variables and narrow
# paths UTF-8. Task Manager and notifications show the description as the program's name.
function(lullwork_add_resources target description)
  if(NOT WIN32)
    return()
  endif()
  set(folder ${LULLWORK_ROOT}/installers/windows)
  string(REPLACE . , version_numbers ${LULLWORK_VERSION}.0)
  configure_file(${folder}/program.rc.in ${target}.rc @ONLY)
  set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/${target}.rc
                              PROPERTIES OBJECT_DEPENDS "${folder}/program.manifest;${folder}/lullwork.ico")
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${target}.rc)
  if(MSVC)
    target_link_options(${target} PRIVATE /MANIFEST:NO)
  endif()
endfunction()
