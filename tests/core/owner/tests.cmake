lullwork_test(core/owner/test_administration.cpp)
lullwork_test(core/owner/test_backup.cpp)
lullwork_test(core/owner/test_key_rotation.cpp)
