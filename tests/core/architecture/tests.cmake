lullwork_unit_test(core/architecture/test_model_families.cpp)
lullwork_unit_test(core/architecture/test_memory_estimates.cpp)
lullwork_unit_test(core/architecture/test_rope.cpp)
