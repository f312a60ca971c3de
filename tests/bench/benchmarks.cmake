lullwork_test_library(bench_targets SOURCES bench/targets.cpp LINKS test_support)

# lullwork_benchmark(NAME [OPTIMISED] FOLDER folder [LINKS library...] [RUNS program...]) makes a program from every
# source in that folder of tests/bench. Say OPTIMISED if the benchmark's own code affects what it measures.
function(lullwork_benchmark name)
  cmake_parse_arguments(ARG "OPTIMISED" "FOLDER" "LINKS;RUNS" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} bench/${ARG_FOLDER}/*.cpp)
  add_executable(${name} ${sources})
  if(ARG_OPTIMISED)
    lullwork_compile_options(${name})
    target_compile_options(${name} PRIVATE -O2)
  else()
    lullwork_compile_as_test(${name})
  endif()
  lullwork_unity_build(${name})
  target_link_libraries(${name} PRIVATE ${ARG_LINKS})
  if(ARG_RUNS)
    add_dependencies(${name} ${ARG_RUNS})
  endif()
endfunction()

lullwork_benchmark(bench_desktop FOLDER desktop LINKS bench_targets test_desktop lullwork_ui RUNS ${programs})
lullwork_benchmark(bench_trust FOLDER trust LINKS bench_targets strangers RUNS lullwork lullwork-trainer)
lullwork_benchmark(pc_with_gpus FOLDER methods LINKS test_support RUNS lullwork-trainer)

# The clients of these three share the cores with the server that they measure.
lullwork_benchmark(bench_load OPTIMISED FOLDER load LINKS bench_targets RUNS lullwork lullwork-trainer)
lullwork_benchmark(bench_link OPTIMISED FOLDER link LINKS bench_targets Qt6::Network RUNS lullwork-trainer timer_trainer)
lullwork_benchmark(bench_rollouts OPTIMISED FOLDER rollouts/native LINKS bench_targets strangers RUNS lullwork lullwork-trainer)
target_sources(bench_rollouts PRIVATE bench/link/shaped_network.cpp)
lullwork_benchmark(timer_trainer OPTIMISED FOLDER link/timer_trainer LINKS lullwork_jobs)
target_precompile_headers(timer_trainer REUSE_FROM core_headers)

# This program goes into the GPU kit, so it lies beside the trainers and needs only the shared libraries that it calls.
lullwork_benchmark(calibrate_audits OPTIMISED FOLDER calibration LINKS lullwork_methods)
target_precompile_headers(calibrate_audits REUSE_FROM core_headers)
target_include_directories(calibrate_audits SYSTEM PRIVATE ${CLI11_INCLUDE_DIR})
target_link_options(calibrate_audits PRIVATE LINKER:--as-needed)
set_target_properties(calibrate_audits PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
