# Qwt has only qmake files, which cannot cross-compile here. This project builds the part of it that draws plots.
cmake_minimum_required(VERSION 3.25)
project(Qwt LANGUAGES CXX)
find_package(Qt6 REQUIRED COMPONENTS Widgets)

set(parts
    abstract_legend abstract_scale_draw bezier clipper color_map column_symbol curve_fitter dyngrid_layout graphic interval
    legend legend_data legend_label math null_paintdevice painter painter_command plot plot_abstract_canvas plot_axis
    plot_canvas plot_curve plot_dict plot_grid plot_histogram plot_item plot_layout plot_seriesitem point_3d point_data
    point_mapper point_polar scale_div scale_draw scale_engine scale_map scale_widget series_data spline spline_curve_fitter
    spline_local spline_parametrization spline_pleasing symbol text text_engine text_label transform pixel_matrix)
list(TRANSFORM parts REPLACE ".+" "${QWT_SOURCE}/src/qwt_\\0.cpp")
add_library(qwt STATIC ${parts} ${QWT_SOURCE}/src/qwt.cpp)
set_target_properties(qwt PROPERTIES AUTOMOC ON)
target_compile_definitions(qwt PRIVATE QWT_MOC_INCLUDE=1 QWT_NO_OPENGL QWT_NO_SVG QT_NO_QFUTURE)
# Qwt includes this header even where it uses no threads, and this Qt is built without it.
file(WRITE ${PROJECT_BINARY_DIR}/unused/qtconcurrentrun.h "")
target_include_directories(qwt PRIVATE ${PROJECT_BINARY_DIR}/unused)
target_precompile_headers(qwt PRIVATE <QPainter> <QPainterPath> <QWidget>)
target_link_libraries(qwt PRIVATE Qt6::Widgets)

install(TARGETS qwt)
install(DIRECTORY ${QWT_SOURCE}/src/ DESTINATION include/qwt FILES_MATCHING PATTERN *.h)
