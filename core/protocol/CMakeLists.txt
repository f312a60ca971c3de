lullwork_room(USES jobs storage PRECOMPILED core_headers)
