lullwork_room(SOURCES hugging_face.cpp presets.cpp USES jobs)
