lullwork_room(USES base)

# Everybody must reach the same bits from an update, so no multiply and add may be fused.
target_compile_options(lullwork_tensors PRIVATE -O3 -ffp-contract=off ${LULLWORK_LANE_OPTIONS})
