lullwork_program(lullwork-desktop Lullwork USES ui)
set_target_properties(lullwork-desktop PROPERTIES WIN32_EXECUTABLE ON)
