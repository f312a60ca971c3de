lullwork_room(SOURCES devices.cpp linux/nvml_gpus.cpp USES runner)

# Only the header: the library comes with the driver, and is loaded if it is there.
find_path(NVML_INCLUDE_DIR nvml.h REQUIRED)
target_include_directories(lullwork_platform SYSTEM PRIVATE ${NVML_INCLUDE_DIR})
target_link_libraries(lullwork_platform PRIVATE ${CMAKE_DL_LIBS})
