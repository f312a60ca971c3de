lullwork_room(SOURCES trainer.cpp USES jobs)
