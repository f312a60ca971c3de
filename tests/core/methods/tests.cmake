lullwork_integration_test(core/methods/test_average.cpp)
lullwork_integration_test(core/methods/test_evolve.cpp)
lullwork_integration_test(core/methods/test_experts.cpp)
lullwork_integration_test(core/methods/test_splitting.cpp)
