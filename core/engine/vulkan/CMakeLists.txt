include(${LULLWORK_ROOT}/cmake/shaders.cmake)

lullwork_find_sources(sources)
add_library(lullwork_engine_vulkan STATIC ${sources})
lullwork_compile_options(lullwork_engine_vulkan)
lullwork_unity_build(lullwork_engine_vulkan)
target_link_libraries(lullwork_engine_vulkan PUBLIC lullwork_engine)
lullwork_shaders(lullwork_engine_vulkan ${CMAKE_CURRENT_SOURCE_DIR}/shaders COOPERATIVE attention product)

# Only Vulkan's headers are needed to build. The loader comes with the driver, and is opened at run time if it exists.
find_path(VULKAN_INCLUDE_DIR vulkan/vulkan_core.h REQUIRED)
target_include_directories(lullwork_engine_vulkan SYSTEM PUBLIC ${VULKAN_INCLUDE_DIR})
