lullwork_integration_test(core/net/test_home_link.cpp small_proxy)
