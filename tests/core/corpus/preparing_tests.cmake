lullwork_test(core/corpus/test_preparing.cpp)
