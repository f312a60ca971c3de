lullwork_integration_test(core/base/test_base.cpp)
