lullwork_room(USES base)

# Everybody must reach the same bits from an update, so no multiply and add may be fused.
target_compile_options(lullwork_tensors PRIVATE ${LULLWORK_EXACT_OPTIONS} ${LULLWORK_LANE_OPTIONS})
