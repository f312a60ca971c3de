lullwork_integration_test(core/storage/test_storage.cpp)
