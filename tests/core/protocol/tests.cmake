lullwork_unit_test(core/protocol/test_addresses.cpp)
lullwork_unit_test(core/protocol/test_vectors.cpp)
lullwork_unit_test(core/protocol/test_wire_names.cpp)
