lullwork_room(USES coordinator http PRECOMPILED core_headers)

find_package(ZLIB REQUIRED)
target_link_libraries(lullwork_server PRIVATE ZLIB::ZLIB)

# The public page is served as one file, so its style, script and logo are compiled in.
foreach(resource IN ITEMS site/page.css site/page.js lullwork.svg)
  get_filename_component(kind ${resource} LAST_EXT)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/${resource})
  file(READ ${PROJECT_SOURCE_DIR}/resources/${resource} embedded${kind})
endforeach()
configure_file(site/assets.cpp.in assets.cpp @ONLY)
target_sources(lullwork_server PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp)
