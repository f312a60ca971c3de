lullwork_room(USES models protocol)
