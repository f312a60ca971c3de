# These libraries hold the code that the tests of several rooms share. A unit test may not use test_support.
lullwork_test_library(test_checks SOURCES support/checks.cpp support/text/made_up_text.cpp LINKS lullwork_base)
lullwork_test_library(test_support
                      SOURCES support/processes.cpp support/programs.cpp support/test_project.cpp support/volunteers/fake_pc.cpp
                      LINKS test_checks lullwork_owner lullwork_volunteer)
lullwork_unity_build(test_support)
lullwork_test_library(small_proxy SOURCES support/network/small_proxy.cpp LINKS Qt6::Network)
lullwork_test_library(front_proxy SOURCES support/network/front_proxy.cpp LINKS lullwork_http lullwork_net small_proxy)
lullwork_test_library(strangers SOURCES support/volunteers/cheats.cpp support/volunteers/rollout_cheats.cpp
                      support/volunteers/scripted_volunteer.cpp
                      LINKS test_support)
lullwork_unity_build(strangers)
