lullwork_unit_test(core/rewards/test_rewards.cpp)
