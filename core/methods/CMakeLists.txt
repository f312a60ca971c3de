lullwork_room(SOURCES average/average.cpp average/cutting.cpp average/state.cpp catalogue.cpp schedule.cpp USES models protocol)
