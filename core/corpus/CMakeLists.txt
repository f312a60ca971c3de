lullwork_room(USES jobs storage tokenizer)
