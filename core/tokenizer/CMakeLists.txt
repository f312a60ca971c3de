lullwork_room(USES crypto tensors)
