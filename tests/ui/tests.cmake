find_package(Qt6 6.10 REQUIRED COMPONENTS DBus LinguistTools)

add_library(window_driver STATIC ui/display.cpp ui/driver.cpp)
lullwork_compile_options(window_driver)
target_link_libraries(window_driver PUBLIC lullwork_ui test_support test_desktop)

lullwork_integration_test(ui/test_window_work.cpp window_driver Qt6::DBus)
lullwork_integration_test(ui/test_window_pages.cpp window_driver Qt6::DBus)
lullwork_integration_test(ui/test_window_host.cpp window_driver)
lullwork_e2e_test(ui/test_window_program.cpp window_driver)
add_dependencies(test_window_program lullwork-desktop)
target_compile_definitions(test_window_program PRIVATE LUPDATE="$<TARGET_FILE:Qt6::lupdate>"
                                                       LRELEASE="$<TARGET_FILE:Qt6::lrelease>")

# It uses Qt alone, so it can at least be compiled here.
add_library(ui_for_windows OBJECT ../ui/windows/system_notification.cpp)
lullwork_compile_options(ui_for_windows)
target_link_libraries(ui_for_windows PRIVATE Qt6::Widgets)
