lullwork_room(USES tensors)
