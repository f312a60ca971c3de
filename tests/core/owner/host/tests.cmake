lullwork_unit_test(core/owner/host/test_host_controller.cpp)
