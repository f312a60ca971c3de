lullwork_room(USES corpus models net platform protocol)
target_compile_definitions(lullwork_volunteer PRIVATE LULLWORK_VERSION="${PROJECT_VERSION}")
