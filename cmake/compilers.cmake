# What differs between compilers: GCC on Linux, MSVC for Windows, and MinGW for the tests under Wine.
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH LULLWORK_ROOT)

if(MSVC)
  set(LULLWORK_OPTIONS /W3 /utf-8 /permissive- /bigobj /Zc:__cplusplus /Zc:preprocessor /external:W0
                       /wd4068 /wd5030) # Those two are about GCC's pragmas and attributes, which only add speed.
  set(LULLWORK_EXACT_OPTIONS /fp:precise)
  set(LULLWORK_OPENMP_OPTIONS /openmp:experimental)
else()
  set(LULLWORK_OPTIONS -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers)
  set(LULLWORK_EXACT_OPTIONS -O3 -ffp-contract=off)
  set(LULLWORK_OPENMP_OPTIONS -fopenmp)
  # Without these, the loops of core/tensors/simd/cpu_lanes.h are not vectorised. None of them changes a result.
  set(LULLWORK_LANE_OPTIONS -fopenmp-simd -fno-math-errno -fno-trapping-math)
endif()

set(LULLWORK_BASE_WINDOWS_LIBRARIES advapi32 crypt32 iphlpapi ole32 shell32 uuid ws2_32)
set(LULLWORK_PLATFORM_WINDOWS_LIBRARIES pdh setupapi user32)

function(lullwork_compile_options target)
  target_include_directories(${target} PRIVATE ${LULLWORK_ROOT})
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${LULLWORK_OPTIONS}>")
  set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${LULLWORK_WARNINGS_AS_ERRORS})
  if(WIN32)
    target_compile_definitions(${target} PRIVATE NOMINMAX WIN32_LEAN_AND_MEAN UNICODE _UNICODE _WIN32_WINNT=0x0A00
                                                 _CRT_SECURE_NO_WARNINGS)
  endif()
endfunction()

# It makes a Windows program's arguments, variables and narrow paths UTF-8, as the code takes them to be.
function(lullwork_add_manifest target)
  if(NOT WIN32)
    return()
  endif()
  target_sources(${target} PRIVATE ${LULLWORK_ROOT}/installers/windows/program.rc)
  target_include_directories(${target} PRIVATE $<$<COMPILE_LANGUAGE:RC>:${LULLWORK_ROOT}/installers/windows>)
  if(MSVC)
    target_link_options(${target} PRIVATE /MANIFEST:NO)
  endif()
endfunction()
