lullwork_room(SOURCES average/average.cpp average/cutting.cpp average/state.cpp catalogue.cpp sample.cpp schedule.cpp
              USES models protocol)
