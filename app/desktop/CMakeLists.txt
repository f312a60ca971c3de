lullwork_program(lullwork-desktop USES ui)
