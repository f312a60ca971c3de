lullwork_test(ui/test_main_window.cpp lullwork_ui)
