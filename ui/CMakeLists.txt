find_package(Qt6 6.10 REQUIRED COMPONENTS Network Widgets)
# The build for Windows has this module in a folder of its own.
find_package(Qt6Svg REQUIRED)
find_path(QWT_INCLUDE_DIR qwt_plot.h PATH_SUFFIXES qwt REQUIRED)
find_library(QWT_LIBRARY qwt REQUIRED)

lullwork_precompiled_header(ui_headers <QtWidgets>)
target_link_libraries(ui_headers PRIVATE Qt6::Widgets Qt6::Network Qt6::Svg)
lullwork_room(USES volunteer owner PRECOMPILED ui_headers)
set_target_properties(lullwork_ui PROPERTIES AUTOMOC ON AUTOGEN_ORIGIN_DEPENDS OFF)
target_include_directories(lullwork_ui SYSTEM PUBLIC ${QWT_INCLUDE_DIR})
target_link_libraries(lullwork_ui PUBLIC ${QWT_LIBRARY} Qt6::Widgets Qt6::Network PRIVATE Qt6::Svg)
if(NOT WIN32)
  find_package(Qt6 6.10 REQUIRED COMPONENTS DBus)
  target_link_libraries(lullwork_ui PRIVATE Qt6::DBus)
  target_link_libraries(ui_headers PRIVATE Qt6::DBus)
endif()

set(resources ${PROJECT_SOURCE_DIR}/resources)
file(GLOB pictures CONFIGURE_DEPENDS ${resources}/*.svg ${resources}/icons/*.svg)
qt_add_resources(lullwork_ui pictures PREFIX / BASE ${resources} FILES ${pictures})

# Each resources/translations/lullwork_LANGUAGE.ts becomes a .qm file beside the programs.
file(GLOB languages CONFIGURE_DEPENDS ${resources}/translations/*.ts)
if(languages)
  find_package(Qt6LinguistTools REQUIRED HINTS ${QT_HOST_PATH} NO_CMAKE_FIND_ROOT_PATH)
  qt_add_lrelease(TS_FILES ${languages} LRELEASE_TARGET translations
                  QM_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/translations)
  add_dependencies(lullwork_ui translations)
endif()
