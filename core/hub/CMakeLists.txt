lullwork_room(USES net protocol PRECOMPILED core_headers)
