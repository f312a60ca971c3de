# The installer runs this program from a temporary folder, so it must need no library beside it.
lullwork_program(lullwork-setup-helper "Lullwork's installer" USES base)
set_target_properties(lullwork-setup-helper PROPERTIES WIN32_EXECUTABLE ON)
target_link_options(lullwork-setup-helper PRIVATE -static)
