lullwork_unit_test(core/coordinator/test_roster.cpp)
lullwork_unit_test(core/coordinator/test_seating.cpp)

lullwork_integration_test(core/coordinator/test_disk.cpp)
lullwork_integration_test(core/coordinator/test_leases.cpp)
lullwork_integration_test(core/coordinator/test_method_interface.cpp)
lullwork_integration_test(core/coordinator/test_seats.cpp)
