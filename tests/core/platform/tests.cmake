# Plays a driver, for PCs that have none.
add_library(fake_nvml SHARED support/fake_nvml.cpp)
lullwork_compile_options(fake_nvml)
target_include_directories(fake_nvml SYSTEM PRIVATE ${NVML_INCLUDE_DIR} ${NLOHMANN_JSON_INCLUDE_DIR})
set_target_properties(fake_nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1
                                           LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/fake_driver)

# Plays a game, its window, a compositor or a D-Bus service.
find_library(WAYLAND_SERVER_LIBRARY wayland-server REQUIRED)
add_executable(desktop_actor support/linux/actor_compositor.cpp support/linux/actor_service.cpp
                             support/linux/actor_window.cpp support/linux/desktop_actor.cpp)
lullwork_compile_options(desktop_actor)
target_include_directories(desktop_actor SYSTEM PRIVATE ${IDLE_PROTOCOL_DIR})
target_link_libraries(desktop_actor PRIVATE lullwork_platform dbus-1 ${WAYLAND_SERVER_LIBRARY})

# The fixtures of support/test_desktop.h.
find_program(DBUS_DAEMON dbus-daemon REQUIRED)
add_library(test_desktop STATIC support/linux/nvml_script.cpp support/linux/private_bus.cpp
                                support/linux/test_desktop.cpp)
lullwork_compile_options(test_desktop)
target_compile_options(test_desktop PRIVATE -O0)
target_compile_definitions(test_desktop PRIVATE DBUS_DAEMON="${DBUS_DAEMON}" FAKE_NVML="$<TARGET_SONAME_FILE:fake_nvml>"
                                                DESKTOP_ACTOR="$<TARGET_FILE:desktop_actor>")
target_link_libraries(test_desktop PUBLIC lullwork_base ${CMAKE_DL_LIBS})
add_dependencies(test_desktop desktop_actor fake_nvml)

# Any test may start a volunteer, and none may reach this PC's own display or buses.
function(hide_this_desktop)
  get_directory_property(tests TESTS)
  set_property(TEST ${tests} APPEND PROPERTY ENVIRONMENT_MODIFICATION DISPLAY=unset: WAYLAND_DISPLAY=unset:
               XDG_SESSION_TYPE=unset: DBUS_SESSION_BUS_ADDRESS=set:disabled: DBUS_SYSTEM_BUS_ADDRESS=set:disabled:)
endfunction()
cmake_language(DEFER CALL hide_this_desktop)

lullwork_integration_test(core/platform/test_devices.cpp test_desktop)
foreach(subject drm_readings games gpu_readings idleness power system_settings)
  lullwork_integration_test(core/platform/linux/test_${subject}.cpp test_desktop)
endforeach()
