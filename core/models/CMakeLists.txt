lullwork_room(USES hub tokenizer PRECOMPILED core_headers)
