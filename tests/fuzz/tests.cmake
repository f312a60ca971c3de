# libFuzzer's entry is compiled here too, though only ./run fuzz links it.
file(GLOB harnesses CONFIGURE_DEPENDS fuzz/*.cpp fuzz/posix/*.cpp)
list(FILTER harnesses EXCLUDE REGEX "/test_[^/]*$")
add_library(fuzz_targets STATIC ${harnesses})
lullwork_compile_options(fuzz_targets)
target_compile_options(fuzz_targets PRIVATE -O0)
target_link_libraries(fuzz_targets PUBLIC lullwork_protocol lullwork_tokenizer)

lullwork_integration_test(fuzz/test_fuzz_targets.cpp fuzz_targets)
