lullwork_room(USES base PRECOMPILED core_headers)

find_package(OpenSSL 3.2 REQUIRED)
target_link_libraries(lullwork_crypto PRIVATE OpenSSL::Crypto)
