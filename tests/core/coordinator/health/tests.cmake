lullwork_integration_test(core/coordinator/health/test_damage.cpp strangers)
lullwork_integration_test(core/coordinator/health/test_rounds.cpp strangers)
