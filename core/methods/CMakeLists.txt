lullwork_room(USES models protocol PRECOMPILED core_headers)

find_package(Eigen3 REQUIRED)
target_link_libraries(lullwork_methods PRIVATE Eigen3::Eigen)
