lullwork_integration_test(core/engine/test_trainer.cpp)

# This library cannot use the tests' precompiled header, since Qt's macro `slots` breaks libtorch's headers.
add_library(second_device STATIC core/engine/second_device.cpp core/engine/second_device_operators.cpp)
lullwork_compile_options(second_device)
target_compile_options(second_device PRIVATE -O0)
target_include_directories(second_device SYSTEM PRIVATE $<TARGET_PROPERTY:lullwork_engine_torch,INCLUDE_DIRECTORIES>)
target_link_libraries(second_device PUBLIC lullwork_engine_torch)
lullwork_integration_test(core/engine/test_engine_devices.cpp second_device)

lullwork_test_library(sample_models SOURCES core/engine/sample_models.cpp LINKS lullwork_engine)
lullwork_unit_test(core/engine/test_decoder_features.cpp sample_models)
lullwork_integration_test(core/engine/test_device_model.cpp sample_models lullwork_engine_vulkan)
lullwork_integration_test(core/engine/test_sampling.cpp sample_models lullwork_engine_torch)
lullwork_integration_test(core/engine/test_vulkan.cpp sample_models lullwork_engine_torch lullwork_engine_vulkan)
set_tests_properties(test_vulkan PROPERTIES TIMEOUT 600)

# Lavapipe's subgroups are as wide as its vectors, which a process sets once. Its cooperative matrices work only with the
# usual 8: with 4 it offers none, and with 16 its own compiler crashes on them.
foreach(size 4 16)
  math(EXPR bits "32 * ${size}")
  lullwork_add_test(test_vulkan_subgroups_${size} integration test_vulkan every_family_agrees_with_libtorch_in_fp32)
  set_property(TEST test_vulkan_subgroups_${size} APPEND PROPERTY ENVIRONMENT LP_NATIVE_VECTOR_WIDTH=${bits})
endforeach()
