lullwork_room(USES jobs storage tokenizer PRECOMPILED core_headers)

find_package(simdjson REQUIRED)
find_package(ZLIB REQUIRED)
find_package(zstd REQUIRED)
target_link_libraries(lullwork_corpus PRIVATE simdjson::simdjson ZLIB::ZLIB zstd::libzstd_shared)

find_package(ICU REQUIRED COMPONENTS uc i18n)
target_link_libraries(lullwork_corpus PRIVATE ICU::uc ICU::i18n)

find_package(Eigen3 REQUIRED)
find_package(utf8proc CONFIG REQUIRED)
target_link_libraries(lullwork_corpus PRIVATE Eigen3::Eigen utf8proc::utf8proc)

# Arrow needs dozens of libraries, so the Parquet reader is a module beside the programs, which is loaded on first use.
get_target_property(sources lullwork_corpus SOURCES)
list(FILTER sources EXCLUDE REGEX "^parquet/")
set_target_properties(lullwork_corpus PROPERTIES SOURCES "${sources}")

if(NOT LULLWORK_PARQUET)
  return()
endif()
find_package(Parquet REQUIRED GLOBAL)
add_library(lullwork-parquet MODULE parquet/arrow_rows.cpp)
lullwork_compile_options(lullwork-parquet)
target_link_libraries(lullwork-parquet PRIVATE Parquet::parquet_shared)
set_target_properties(lullwork-parquet PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
add_dependencies(lullwork_corpus lullwork-parquet)
set_property(SOURCE formats/parquet_reader.cpp
             PROPERTY COMPILE_DEFINITIONS LULLWORK_PARQUET_MODULE="$<TARGET_FILE_NAME:lullwork-parquet>")
