lullwork_room(USES base)

find_package(OpenSSL 3 REQUIRED)
target_link_libraries(lullwork_crypto PRIVATE OpenSSL::Crypto)
