lullwork_test(core/corpus/test_corpus.cpp)
