lullwork_test(core/volunteer/test_agent.cpp)
