lullwork_room(USES port_mapping rewards server PRECOMPILED core_headers)

find_path(TOMLPLUSPLUS_INCLUDE_DIR toml++/toml.h REQUIRED)
target_include_directories(lullwork_owner SYSTEM PRIVATE ${TOMLPLUSPLUS_INCLUDE_DIR})
