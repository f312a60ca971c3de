lullwork_room(USES corpus models net platform protocol)
