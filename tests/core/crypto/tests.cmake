lullwork_unit_test(core/crypto/test_crypto.cpp)
