lullwork_room(USES jobs)
