lullwork_room(USES architecture)
