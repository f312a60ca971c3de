// Every shader includes this file, which declares its tensors, its parameters and its loops. driver/dispatch.h is the
// host's side of this interface.
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_KHR_shader_subgroup_arithmetic : require

layout(local_size_x_id = 0) in;
#define THREADS gl_WorkGroupSize.x
#define THREAD gl_LocalInvocationID.x
// The host may cut a long dispatch into slices, so a workgroup's number does not start from zero.
#define GROUP (first_group + gl_WorkGroupID.x)

#define PARAMETERS(own) layout(push_constant) uniform Parameters { uint first_group; uint offsets[10]; own };
#define CONSTANT(number, type, name) layout(constant_id = 11 + number) const type name = type(1);

// These are the values of ElementType, and then one for a tensor that is undefined.
const uint F32 = 0, BF16 = 1, F16 = 2, ABSENT = 5;
const float LOWEST = -3.0e38;

// These functions look at the bits, because a compiler may assume that every number is finite.
bool is_finite(float value) { return (floatBitsToUint(value) & 0x7FFFFFFF) < 0x7F800000; }
bool is_nan(float value) { return (floatBitsToUint(value) & 0x7FFFFFFF) > 0x7F800000; }

// Both conversions round to nearest even. A driver's own conversion may round towards zero, which would hide an
// overflow.
uint to_bf16(float value) {
  const uint bits = floatBitsToUint(value);
  return is_nan(value) ? 0x7FC0 : (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16;
}

uint to_f16(float value) {
  const uint bits = floatBitsToUint(value);
  const uint magnitude = bits & 0x7FFFFFFF;
  const uint normal = min((magnitude - (112u << 23) + 0xFFF + ((bits >> 13) & 1)) >> 13, 0x7C00);
  const uint subnormal = uint(roundEven(min(abs(value), 1.0) * 16777216.0));
  return is_nan(value) ? 0x7E00 : ((bits >> 16) & 0x8000) | (magnitude < (113u << 23) ? subnormal : normal);
}

// Unpacks the two 16-bit numbers of a word, with the low one first.
vec2 widened(uint word, uint type) {
  return type == F16 ? unpackHalf2x16(word) : uintBitsToFloat(uvec2(word << 16, word & 0xFFFF0000));
}

// TENSOR declares a tensor of any floating type, with has_NAME and load_NAME(i). An output also has store_NAME(i,
// value).
#define TENSOR(slot, name, access) \
  layout(constant_id = 1 + slot) const uint name##_type = F32; \
  const bool has_##name = name##_type != ABSENT; \
  layout(binding = slot) access buffer Wide_##name { float name##_wide[]; }; \
  layout(binding = slot) access buffer Narrow_##name { uint16_t name##_narrow[]; }; \
  float load_##name(uint i) { \
    if (name##_type == ABSENT) return 0.0; \
    if (name##_type == F32) return name##_wide[offsets[slot] + i]; \
    return widened(uint(name##_narrow[offsets[slot] + i]), name##_type).x; \
  }
#define INPUT(slot, name) TENSOR(slot, name, readonly)
#define OUTPUT(slot, name) \
  TENSOR(slot, name, ) \
  void store_##name(uint i, float value) { \
    if (name##_type == F32) name##_wide[offsets[slot] + i] = value; \
    if (name##_type == BF16) name##_narrow[offsets[slot] + i] = uint16_t(to_bf16(value)); \
    if (name##_type == F16) name##_narrow[offsets[slot] + i] = uint16_t(to_f16(value)); \
  }

// INDICES does the same for a tensor of 32-bit integers, none of which may be negative.
#define INDICES(slot, name, access) \
  layout(constant_id = 1 + slot) const uint name##_type = F32; \
  const bool has_##name = name##_type != ABSENT; \
  layout(binding = slot) access buffer Words_##name { uint name##_words[]; }; \
  uint load_##name(uint i) { return name##_words[offsets[slot] + i]; }
#define INDEX_INPUT(slot, name) INDICES(slot, name, readonly)
#define INDEX_OUTPUT(slot, name) \
  INDICES(slot, name, ) \
  void store_##name(uint i, uint value) { name##_words[offsets[slot] + i] = value; }

// In FOR_ELEMENTS, a workgroup takes 4 x THREADS of the `count` elements. Neighbouring threads take neighbouring
// elements, so that their reads coalesce.
#define FOR_ELEMENTS(i, count) \
  [[unroll]] for (uint turn = 0, i = (GROUP * 4 * THREADS) + THREAD; turn < 4; ++turn, i += THREADS) if (i < count)
// In FOR_COLUMNS, the workgroup takes all `count` elements. An element goes to the same thread in every such loop.
#define FOR_COLUMNS(i, count) for (uint i = THREAD; i < count; i += THREADS)

uint divided_up(uint count, uint size) { return (count + size - 1) / size; }
