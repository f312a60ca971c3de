add_executable(bench_desktop bench/desktop/bench.cpp bench/desktop/disk_case.cpp bench/desktop/footprint_case.cpp
                             bench/desktop/main.cpp bench/desktop/smoothness_case.cpp bench/desktop/yield_case.cpp)
lullwork_compile_options(bench_desktop)
target_link_libraries(bench_desktop PRIVATE test_support test_desktop lullwork_ui)
add_dependencies(bench_desktop ${programs})
