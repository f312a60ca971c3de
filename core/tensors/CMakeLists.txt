lullwork_room(USES base)

# Every machine must compute the same bits from an update, so the compiler may not fuse a multiplication with an addition.
target_compile_options(lullwork_tensors PRIVATE ${LULLWORK_EXACT_OPTIONS} ${LULLWORK_LANE_OPTIONS})
