lullwork_unit_test(core/base/test_base.cpp)
lullwork_unit_test(core/base/test_line_chart.cpp)
lullwork_unit_test(core/base/test_setting.cpp)
