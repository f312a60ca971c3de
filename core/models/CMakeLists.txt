lullwork_room(SOURCES costs.cpp hugging_face.cpp presets.cpp USES protocol)
