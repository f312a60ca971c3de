# The build of ./run fuzz: the parsers alone, instrumented by clang. The ordinary build reads tests.cmake instead.
cmake_minimum_required(VERSION 3.25)
project(LullworkFuzz LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)

find_package(CURL REQUIRED)
find_package(OpenSSL 3.2 REQUIRED)
find_package(utf8proc CONFIG REQUIRED)
find_path(NLOHMANN_JSON_INCLUDE_DIR nlohmann/json.hpp REQUIRED)
find_path(PCRE2_INCLUDE_DIR pcre2.h REQUIRED)
find_library(PCRE2_8_LIBRARY pcre2-8 REQUIRED)
include_directories(${root})
include_directories(SYSTEM ${NLOHMANN_JSON_INCLUDE_DIR} ${PCRE2_INCLUDE_DIR})

# The assertions catch an index that leaves its view but stays within the buffer behind it, which ASan cannot see.
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_compile_options(-O1 -gline-tables-only -fno-omit-frame-pointer -ffp-contract=off
                    -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)

# The parsers are all the sources in these rooms, at any depth.
set(parser_rooms architecture jobs protocol tensors tokenizer)
list(TRANSFORM parser_rooms REPLACE ".+" "${root}/core/\\0/*.cpp")
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${parser_rooms})

# Those rooms use these sources of the rooms below them.
set(helpers base/* base/files/* base/posix/* base/process/* base/text/*
            crypto/ed25519 crypto/key_file crypto/sha256 net/ip_address net/url)
list(TRANSFORM helpers REPLACE ".+" "${root}/core/\\0.cpp")
file(GLOB helper_sources CONFIGURE_DEPENDS ${helpers})
list(APPEND sources ${helper_sources})
list(FILTER sources EXCLUDE REGEX "/bpe_learner.cpp$")
include(${root}/cmake/version.cmake)
lullwork_stamp_version()
add_library(parsers STATIC ${sources})
target_link_libraries(parsers PRIVATE CURL::libcurl OpenSSL::Crypto ${PCRE2_8_LIBRARY} utf8proc::utf8proc)

file(GLOB harnesses CONFIGURE_DEPENDS *.cpp posix/*.cpp)
list(FILTER harnesses EXCLUDE REGEX "/test_[^/]*$")
add_executable(fuzzer ${harnesses})
target_link_libraries(fuzzer PRIVATE parsers)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer,address,undefined)
