lullwork_room(USES net protocol tokenizer)
