# This library stands in for NVIDIA's driver.
add_library(fake_nvml SHARED support/fake_nvml.cpp)
lullwork_compile_options(fake_nvml)
target_include_directories(fake_nvml SYSTEM PRIVATE ${NVML_INCLUDE_DIR} ${NLOHMANN_JSON_INCLUDE_DIR})
set_target_properties(fake_nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1
                                           LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/fake_driver)

# This program imitates a game, its window, a compositor or a D-Bus service.
find_library(WAYLAND_SERVER_LIBRARY wayland-server REQUIRED)
add_executable(fake_desktop support/linux/fake_compositor.cpp support/linux/fake_desktop.cpp
                            support/linux/fake_service.cpp support/linux/fake_window.cpp)
lullwork_compile_options(fake_desktop)
lullwork_unity_build(fake_desktop)
target_compile_options(fake_desktop PRIVATE -O0)
target_include_directories(fake_desktop SYSTEM PRIVATE ${IDLE_PROTOCOL_DIR})
target_link_libraries(fake_desktop PRIVATE lullwork_platform dbus-1 ${WAYLAND_SERVER_LIBRARY})

# This library implements the fixtures of support/test_desktop.h.
find_program(DBUS_DAEMON dbus-daemon REQUIRED)
lullwork_test_library(test_desktop
                      SOURCES support/linux/nvml_script.cpp support/linux/private_bus.cpp support/linux/test_desktop.cpp
                      LINKS lullwork_base ${CMAKE_DL_LIBS})
lullwork_unity_build(test_desktop)
target_compile_definitions(test_desktop PRIVATE DBUS_DAEMON="${DBUS_DAEMON}" FAKE_NVML="$<TARGET_SONAME_FILE:fake_nvml>"
                                                FAKE_DESKTOP="$<TARGET_FILE:fake_desktop>")
add_dependencies(test_desktop fake_desktop fake_nvml)

# Any test may start a volunteer, and none may reach this PC's own display or buses.
function(hide_this_desktop)
  get_directory_property(tests TESTS)
  set_property(TEST ${tests} APPEND PROPERTY ENVIRONMENT_MODIFICATION DISPLAY=unset: WAYLAND_DISPLAY=unset:
               XDG_SESSION_TYPE=unset: DBUS_SESSION_BUS_ADDRESS=set:disabled: DBUS_SYSTEM_BUS_ADDRESS=set:disabled:)
endfunction()
cmake_language(DEFER CALL hide_this_desktop)

lullwork_unit_test(core/platform/test_devices.cpp)
foreach(subject drm_readings games gpu_readings idleness power system_settings)
  lullwork_unit_test(core/platform/linux/test_${subject}.cpp test_desktop)
endforeach()
lullwork_integration_test(core/platform/test_gpus_command.cpp test_desktop)
