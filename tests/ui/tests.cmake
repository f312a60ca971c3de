find_package(Qt6 6.10 REQUIRED COMPONENTS DBus LinguistTools)

lullwork_test_library(window_driver SOURCES ui/display.cpp ui/driver.cpp ui/host_steps.cpp ui/list_steps.cpp
                      LINKS lullwork_ui test_support test_desktop)

lullwork_integration_test(ui/test_window_work.cpp window_driver Qt6::DBus)
lullwork_integration_test(ui/test_window_pages.cpp window_driver Qt6::DBus)
lullwork_integration_test(ui/test_window_host.cpp window_driver)
lullwork_integration_test(ui/test_window_new_project.cpp window_driver)
lullwork_integration_test(ui/test_window_discover.cpp window_driver)
lullwork_integration_test(ui/test_window_rewards.cpp window_driver)
lullwork_integration_test(ui/test_window_states.cpp window_driver)
lullwork_e2e_test(ui/test_window_program.cpp window_driver)
add_dependencies(test_window_program lullwork-desktop)
target_compile_definitions(test_window_program PRIVATE LUPDATE="$<TARGET_FILE:Qt6::lupdate>"
                                                       LRELEASE="$<TARGET_FILE:Qt6::lrelease>")

# The notification code for Windows uses only Qt, so it can at least be compiled on other systems.
add_library(ui_for_windows OBJECT ../ui/windows/system_notification.cpp)
lullwork_compile_options(ui_for_windows)
target_link_libraries(ui_for_windows PRIVATE Qt6::Widgets)
