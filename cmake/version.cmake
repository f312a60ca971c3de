# The one place that names the version. ./run reads it too.
set(LULLWORK_VERSION 0.1.0)
set(LULLWORK_DOWNLOAD_PAGE "" CACHE STRING "Where people get this app, for invites and for the advice to update")
set(LULLWORK_PROJECT_LIST "" CACHE STRING "The address of the project list that the Discover page offers")
set(LULLWORK_VERSION_FILE "" CACHE STRING "The address of a text file that names the latest release's version")

# Call it in the folder whose target compiles core/base/version.cpp.
function(lullwork_stamp_version)
  set_property(SOURCE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../core/base/version.cpp PROPERTY COMPILE_DEFINITIONS
               LULLWORK_VERSION="${LULLWORK_VERSION}" LULLWORK_DOWNLOAD_PAGE="${LULLWORK_DOWNLOAD_PAGE}"
               LULLWORK_PROJECT_LIST="${LULLWORK_PROJECT_LIST}" LULLWORK_VERSION_FILE="${LULLWORK_VERSION_FILE}")
endfunction()
