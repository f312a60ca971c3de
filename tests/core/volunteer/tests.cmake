target_sources(test_support PRIVATE support/fake_pc.cpp support/processes.cpp)

lullwork_test(core/volunteer/test_policy.cpp rapidcheck)
lullwork_test(core/volunteer/test_settings.cpp)
lullwork_test(core/volunteer/test_records.cpp)
lullwork_test(core/volunteer/test_project_cache.cpp)
lullwork_test(core/volunteer/test_donation.cpp)
lullwork_test(core/volunteer/test_faulty_cards.cpp)
lullwork_test(core/volunteer/test_volunteer.cpp)
