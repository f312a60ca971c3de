lullwork_room(USES jobs net storage PRECOMPILED core_headers)
