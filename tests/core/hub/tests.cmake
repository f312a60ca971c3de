# Qt6::Network defines a macro that the tests' precompiled header lacks, so this library does without that header.
add_library(mock_hub STATIC core/hub/mock_hub.cpp)
lullwork_compile_options(mock_hub)
target_compile_options(mock_hub PRIVATE -O0)
target_link_libraries(mock_hub PUBLIC lullwork_hub Qt6::Core PRIVATE Qt6::Network)

lullwork_unit_test(core/hub/test_hub_client.cpp mock_hub small_proxy)
