lullwork_integration_test(core/crypto/test_crypto.cpp)
