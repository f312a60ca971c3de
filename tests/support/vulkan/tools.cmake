# This driver wraps lavapipe to imitate a faulty card. Tests name its manifest in VK_DRIVER_FILES.
find_path(VULKAN_INCLUDE_DIR vulkan/vulkan_core.h REQUIRED)
add_library(fake_vulkan MODULE support/vulkan/fake_driver.cpp)
lullwork_compile_options(fake_vulkan)
target_include_directories(fake_vulkan SYSTEM PRIVATE ${VULKAN_INCLUDE_DIR})
target_link_libraries(fake_vulkan PRIVATE ${CMAKE_DL_LIBS})
file(GENERATE OUTPUT ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/fake_vulkan.json CONTENT [[
{"file_format_version": "1.0.1", "ICD": {"api_version": "1.4.0", "library_path": "$<TARGET_FILE:fake_vulkan>"}}
]])

# This program leaves out a barrier when it is asked to.
find_program(GLSLC glslc REQUIRED)
find_library(VULKAN_LOADER_LIBRARY vulkan REQUIRED)
set(increment ${CMAKE_CURRENT_SOURCE_DIR}/support/vulkan/increment.comp)
add_custom_command(OUTPUT increment.spirv COMMAND ${GLSLC} -mfmt=num ${increment} -o increment.spirv DEPENDS ${increment})
add_custom_target(increment_shader DEPENDS increment.spirv)
add_dependencies(generated_sources increment_shader)
add_executable(two_dispatches support/vulkan/two_dispatches.cpp)
lullwork_compile_options(two_dispatches)
target_include_directories(two_dispatches SYSTEM PRIVATE ${VULKAN_INCLUDE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(two_dispatches PRIVATE ${VULKAN_LOADER_LIBRARY})
add_dependencies(two_dispatches increment_shader)
