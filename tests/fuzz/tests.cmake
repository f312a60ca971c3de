# libFuzzer's entry is compiled here too, though only ./run fuzz links it. It lies in a folder of its own, which keeps it
# out of the other sources' unity unit.
file(GLOB harnesses CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} fuzz/*.cpp fuzz/posix/*.cpp)
list(FILTER harnesses EXCLUDE REGEX "/test_[^/]*$")
lullwork_test_library(fuzz_targets SOURCES ${harnesses} LINKS lullwork_protocol lullwork_tokenizer)
lullwork_unity_build(fuzz_targets)

lullwork_unit_test(fuzz/test_fuzz_targets.cpp fuzz_targets)
