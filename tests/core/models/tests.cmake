add_library(mock_hub STATIC core/models/mock_hub.cpp)
lullwork_compile_options(mock_hub)
target_compile_options(mock_hub PRIVATE -O0)
target_link_libraries(mock_hub PUBLIC lullwork_models Qt6::Network)

lullwork_integration_test(core/models/test_export.cpp)
lullwork_integration_test(core/models/test_merging.cpp mock_hub)
lullwork_integration_test(core/models/test_pretrained.cpp mock_hub)
lullwork_integration_test(core/models/test_hub.cpp mock_hub small_proxy)
