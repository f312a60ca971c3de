lullwork_room(USES jobs PRECOMPILED core_headers)
