lullwork_test(core/coordinator/health/test_damage.cpp strangers)
lullwork_test(core/coordinator/health/test_rounds.cpp strangers)
