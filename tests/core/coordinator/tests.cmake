lullwork_integration_test(core/coordinator/test_audits.cpp strangers)
lullwork_integration_test(core/coordinator/test_audits_apart.cpp strangers)
lullwork_integration_test(core/coordinator/test_disk.cpp)
lullwork_integration_test(core/coordinator/test_hosting.cpp Qt6::Network)

lullwork_integration_test(core/coordinator/test_page.cpp)
target_sources(test_page PRIVATE support/browser.cpp)

lullwork_integration_test(core/coordinator/test_invite_only.cpp)
lullwork_integration_test(core/coordinator/test_request_guard.cpp Qt6::Network)
lullwork_integration_test(core/coordinator/test_seats.cpp)

lullwork_integration_test(core/coordinator/test_leases.cpp)
lullwork_integration_test(core/coordinator/test_method_interface.cpp)
lullwork_integration_test(core/coordinator/test_people.cpp)
lullwork_integration_test(core/coordinator/test_refusals.cpp)
lullwork_integration_test(core/coordinator/test_resuming.cpp small_proxy)
