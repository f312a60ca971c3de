lullwork_test(core/tokenizer/test_tokenizer.cpp)
lullwork_test(core/tokenizer/test_chat_templates.cpp)
