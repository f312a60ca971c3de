lullwork_integration_test(core/corpus/test_clustering.cpp)
lullwork_integration_test(core/corpus/test_corpus.cpp)
lullwork_integration_test(core/corpus/test_held_out.cpp)
lullwork_integration_test(core/corpus/test_meaning.cpp)
lullwork_integration_test(core/corpus/test_preparing.cpp)
lullwork_integration_test(core/corpus/test_records_text.cpp)
find_package(ZLIB REQUIRED)
find_package(zstd REQUIRED)
lullwork_integration_test(core/corpus/test_records_packed.cpp Parquet::parquet_shared ZLIB::ZLIB zstd::libzstd_shared)

# Found beside the running program, as the trainer is.
set(parquet_module lullwork-parquet${CMAKE_SHARED_MODULE_SUFFIX})
file(CREATE_LINK ../../bin/${parquet_module} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${parquet_module} SYMBOLIC)
