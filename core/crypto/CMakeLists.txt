lullwork_room(SOURCES certificate.cpp ed25519.cpp sha256.cpp USES base)

find_package(OpenSSL 3 REQUIRED)
target_link_libraries(lullwork_crypto PRIVATE OpenSSL::Crypto)
