lullwork_room(USES methods runner)

find_package(OpenSSL 3 REQUIRED)
find_path(BOOST_INCLUDE_DIR boost/beast.hpp REQUIRED)
target_include_directories(lullwork_coordinator SYSTEM PRIVATE ${BOOST_INCLUDE_DIR})
target_link_libraries(lullwork_coordinator PRIVATE OpenSSL::SSL)

find_package(ZLIB REQUIRED)
target_link_libraries(lullwork_coordinator PRIVATE ZLIB::ZLIB)

# The public page is one file, so its parts are compiled in.
foreach(resource IN ITEMS site/page.css site/page.js lullwork.svg)
  get_filename_component(kind ${resource} LAST_EXT)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/${resource})
  file(READ ${PROJECT_SOURCE_DIR}/resources/${resource} embedded${kind})
endforeach()
configure_file(site/assets.cpp.in assets.cpp @ONLY)
target_sources(lullwork_coordinator PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp)
