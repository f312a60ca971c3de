lullwork_unit_test(core/tokenizer/test_chat_templates.cpp)
lullwork_unit_test(core/tokenizer/test_tokenizer.cpp)
lullwork_integration_test(core/tokenizer/test_tokenizer_command.cpp)
lullwork_unit_test(core/tokenizer/test_jinja.cpp)
