lullwork_test(core/coordinator/test_audits.cpp strangers)
lullwork_test(core/coordinator/test_audits_apart.cpp strangers)
lullwork_test(core/coordinator/test_disk.cpp)
lullwork_test(core/coordinator/test_hosting.cpp Qt6::Network)

lullwork_test(core/coordinator/test_page.cpp)
target_sources(test_page PRIVATE support/browser.cpp)

lullwork_test(core/coordinator/test_invite_only.cpp)
lullwork_test(core/coordinator/test_request_guard.cpp Qt6::Network)
lullwork_test(core/coordinator/test_seats.cpp)
