lullwork_room(USES crypto tensors PRECOMPILED core_headers)

find_path(PCRE2_INCLUDE_DIR pcre2.h REQUIRED)
find_library(PCRE2_8_LIBRARY pcre2-8 REQUIRED)
find_package(utf8proc CONFIG REQUIRED)
target_include_directories(lullwork_tokenizer SYSTEM PRIVATE ${PCRE2_INCLUDE_DIR})
target_link_libraries(lullwork_tokenizer PRIVATE ${PCRE2_8_LIBRARY} utf8proc::utf8proc)
