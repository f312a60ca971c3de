lullwork_room(USES corpus models net platform protocol PRECOMPILED core_headers)
