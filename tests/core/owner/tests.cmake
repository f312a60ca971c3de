lullwork_unit_test(core/owner/test_admin_files.cpp)
lullwork_unit_test(core/owner/test_owner_reports.cpp)
lullwork_unit_test(core/owner/test_plan.cpp)

lullwork_integration_test(core/owner/test_administration.cpp)
lullwork_integration_test(core/owner/test_backup.cpp)
lullwork_integration_test(core/owner/test_key_rotation.cpp)
lullwork_integration_test(core/owner/test_status.cpp)
lullwork_integration_test(core/owner/test_steering.cpp)
