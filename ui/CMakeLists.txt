lullwork_room(SOURCES history_model.cpp loss_plot.cpp main_window.cpp volunteer_model.cpp USES volunteer)

find_package(Qt6 6.10 REQUIRED COMPONENTS Widgets)
find_path(QWT_INCLUDE_DIR qwt_plot.h PATH_SUFFIXES qwt REQUIRED)
find_library(QWT_LIBRARY qwt REQUIRED)
set_target_properties(lullwork_ui PROPERTIES AUTOMOC ON)
target_include_directories(lullwork_ui SYSTEM PUBLIC ${QWT_INCLUDE_DIR})
target_link_libraries(lullwork_ui PUBLIC Qt6::Widgets ${QWT_LIBRARY})
