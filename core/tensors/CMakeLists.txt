lullwork_room(SOURCES delta_codec.cpp safetensors.cpp shard.cpp tensor_set.cpp update_chain.cpp USES base)

# Everybody must reach the same bits from an update, so no multiply and add may be fused.
target_compile_options(lullwork_tensors PRIVATE -O3 -ffp-contract=off)
