lullwork_room(USES runner PRECOMPILED core_headers)

# Only NVML's header is needed to build. The library comes with NVIDIA's driver, and is loaded at run time if it exists.
find_path(NVML_INCLUDE_DIR nvml.h REQUIRED)
target_include_directories(lullwork_platform SYSTEM PRIVATE ${NVML_INCLUDE_DIR})
if(WIN32)
  target_link_libraries(lullwork_platform PRIVATE hid pdh setupapi user32)
  return()
endif()

find_package(DBus1 REQUIRED GLOBAL)
foreach(library xcb xcb-randr xcb-res xcb-screensaver wayland-client)
  find_library(${library}_LIBRARY ${library} REQUIRED)
  target_link_libraries(lullwork_platform PRIVATE ${${library}_LIBRARY})
endforeach()
target_link_libraries(lullwork_platform PRIVATE dbus-1)

# The protocol's code is generated while configuring, so that clang-tidy finds the files without a build.
find_program(WAYLAND_SCANNER wayland-scanner REQUIRED)
find_file(IDLE_PROTOCOL ext-idle-notify-v1.xml PATH_SUFFIXES share/wayland-protocols/staging/ext-idle-notify REQUIRED)
set(IDLE_PROTOCOL_DIR ${PROJECT_BINARY_DIR}/generated CACHE INTERNAL "")
file(MAKE_DIRECTORY ${IDLE_PROTOCOL_DIR})
foreach(part client-header server-header private-code)
  execute_process(COMMAND ${WAYLAND_SCANNER} ${part} ${IDLE_PROTOCOL} /dev/stdout OUTPUT_VARIABLE code
                  COMMAND_ERROR_IS_FATAL ANY)
  file(GENERATE OUTPUT ${IDLE_PROTOCOL_DIR}/ext-idle-notify-${part}.h CONTENT "${code}")
endforeach()
target_include_directories(lullwork_platform SYSTEM PRIVATE ${IDLE_PROTOCOL_DIR})
