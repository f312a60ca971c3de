# Code that tests of several rooms share. A unit test may use only test_checks.
lullwork_test_library(test_checks SOURCES support/checks.cpp support/made_up_text.cpp LINKS lullwork_base)
lullwork_test_library(test_support SOURCES support/fake_pc.cpp support/processes.cpp support/programs.cpp support/test_project.cpp
                      LINKS test_checks lullwork_owner lullwork_volunteer)
lullwork_test_library(small_proxy SOURCES support/small_proxy.cpp LINKS Qt6::Network)
lullwork_test_library(front_proxy SOURCES support/front_proxy.cpp LINKS lullwork_http small_proxy)
lullwork_test_library(strangers SOURCES support/cheats.cpp support/stranger.cpp LINKS test_support)
