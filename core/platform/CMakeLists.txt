lullwork_room(
  SOURCES devices.cpp program_names.cpp
          linux/autostart.cpp linux/bus.cpp linux/bus_probes.cpp linux/card_makers.cpp linux/controller_probe.cpp
          linux/gpu_probe.cpp linux/gpu_strangers.cpp linux/nvml.cpp linux/nvml_gpus.cpp linux/pc_watcher.cpp
          linux/power_supplies.cpp linux/process_probe.cpp linux/processes.cpp linux/sleep_inhibitor.cpp
          linux/surroundings.cpp linux/system_files.cpp linux/system_proxy.cpp linux/wayland_probe.cpp
          linux/x11_connection.cpp linux/x11_full_screen.cpp linux/x11_idle.cpp
  USES runner)

# Only the header: the library comes with the driver, and is loaded if it is there.
find_path(NVML_INCLUDE_DIR nvml.h REQUIRED)
find_package(DBus1 REQUIRED GLOBAL)
foreach(library xcb xcb-randr xcb-res xcb-screensaver wayland-client)
  find_library(${library}_LIBRARY ${library} REQUIRED)
  target_link_libraries(lullwork_platform PRIVATE ${${library}_LIBRARY})
endforeach()
target_link_libraries(lullwork_platform PRIVATE dbus-1 ${CMAKE_DL_LIBS})

# Generated while configuring, so that clang-tidy finds the files without a build.
find_program(WAYLAND_SCANNER wayland-scanner REQUIRED)
find_file(IDLE_PROTOCOL ext-idle-notify-v1.xml PATH_SUFFIXES share/wayland-protocols/staging/ext-idle-notify REQUIRED)
set(IDLE_PROTOCOL_DIR ${PROJECT_BINARY_DIR}/generated CACHE INTERNAL "")
file(MAKE_DIRECTORY ${IDLE_PROTOCOL_DIR})
foreach(part client-header server-header private-code)
  execute_process(COMMAND ${WAYLAND_SCANNER} ${part} ${IDLE_PROTOCOL} /dev/stdout OUTPUT_VARIABLE code
                  COMMAND_ERROR_IS_FATAL ANY)
  file(GENERATE OUTPUT ${IDLE_PROTOCOL_DIR}/ext-idle-notify-${part}.h CONTENT "${code}")
endforeach()
target_include_directories(lullwork_platform SYSTEM PRIVATE ${NVML_INCLUDE_DIR} ${IDLE_PROTOCOL_DIR})
