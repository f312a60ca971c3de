target_sources(test_support PRIVATE support/fake_pc.cpp)

lullwork_test(core/volunteer/test_agent.cpp)
