# Plays a driver, for PCs that have none.
add_library(fake_nvml SHARED support/fake_nvml.cpp)
lullwork_compile_options(fake_nvml)
target_include_directories(fake_nvml SYSTEM PRIVATE ${NVML_INCLUDE_DIR})
set_target_properties(fake_nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1
                                           LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/fake_driver)

lullwork_test(core/platform/test_devices.cpp)
add_dependencies(test_devices fake_nvml)
