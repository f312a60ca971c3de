lullwork_unit_test(core/storage/test_storage.cpp)
