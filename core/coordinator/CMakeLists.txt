lullwork_room(USES methods runner PRECOMPILED core_headers)
