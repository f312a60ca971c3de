lullwork_unit_test(core/coordinator/trust/test_audit_machine.cpp)
lullwork_unit_test(core/coordinator/trust/test_audit_properties.cpp)
lullwork_unit_test(core/coordinator/trust/test_audit_table.cpp)
lullwork_unit_test(core/coordinator/trust/test_screening.cpp)

lullwork_integration_test(core/coordinator/trust/test_audits.cpp strangers)
lullwork_integration_test(core/coordinator/trust/test_audits_by_method.cpp strangers)
lullwork_integration_test(core/coordinator/trust/test_rollback.cpp strangers)
lullwork_integration_test(core/coordinator/trust/test_second_replay.cpp strangers)
