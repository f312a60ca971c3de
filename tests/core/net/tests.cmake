lullwork_integration_test(core/net/test_network_access.cpp small_proxy)
lullwork_unit_test(core/net/test_url.cpp)
