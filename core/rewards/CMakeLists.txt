lullwork_room(USES corpus PRECOMPILED core_headers)
target_include_directories(lullwork_rewards SYSTEM PRIVATE ${PCRE2_INCLUDE_DIR})
target_link_libraries(lullwork_rewards PRIVATE ${PCRE2_8_LIBRARY})
