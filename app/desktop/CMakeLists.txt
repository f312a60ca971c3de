lullwork_program(lullwork-desktop SOURCES main.cpp USES ui)
