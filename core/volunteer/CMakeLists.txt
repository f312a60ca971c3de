lullwork_room(USES corpus hub net platform protocol PRECOMPILED core_headers)
