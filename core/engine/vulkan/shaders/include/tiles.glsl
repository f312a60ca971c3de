// The shaders for matmuls and attention share this file. Both are compiled twice: plainly, and with COOPERATIVE for
// fp16 matrix units.
//
// A tile in shared memory keeps the layout of its tensor, in quads of four neighbouring elements. Each row is padded by
// 16 bytes, so that a column does not fall into one memory bank.
#ifdef COOPERATIVE
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#endif
#include "common.glsl"

// The driver's cooperative matrices multiply (M, K) by (K, N). All three sizes are 1 on the plain path.
CONSTANT(0, uint, MATRIX_M)
CONSTANT(1, uint, MATRIX_N)
CONSTANT(2, uint, MATRIX_K)

#ifdef COOPERATIVE
#define Quad f16vec4
#define LeftMatrix coopmat<float16_t, gl_ScopeSubgroup, MATRIX_M, MATRIX_K, gl_MatrixUseA>
#define RightMatrix coopmat<float16_t, gl_ScopeSubgroup, MATRIX_K, MATRIX_N, gl_MatrixUseB>
#define SumMatrix coopmat<float, gl_ScopeSubgroup, MATRIX_M, MATRIX_N, gl_MatrixUseAccumulator>
#define BY_ROWS gl_CooperativeMatrixLayoutRowMajor
#define BY_COLUMNS gl_CooperativeMatrixLayoutColumnMajor
const uint PADDING = 2;
Quad quad_of(uvec2 words, uint type) { return Quad(unpackFloat2x16(words.x), unpackFloat2x16(words.y)); }
void subgroup_barrier() {
  controlBarrier(gl_ScopeSubgroup, gl_ScopeSubgroup, gl_StorageSemanticsShared, gl_SemanticsAcquireRelease);
}
#else
#define Quad vec4
const uint PADDING = 1;
Quad quad_of(uvec2 words, uint type) { return Quad(widened(words.x, type), widened(words.y, type)); }
// This takes four fused operations, where adding dot() would take five.
float add_dot(float sum, vec4 one, vec4 other) {
  return fma(one.w, other.w, fma(one.z, other.z, fma(one.y, other.y, fma(one.x, other.x, sum))));
}
#endif

// TILED_INPUT declares an input that also has quad_NAME(i, valid). That returns the four elements from i on, of which
// the first `valid` exist and the rest are zero. If `aligned` is true, the tensor's start and i are multiples of four,
// and `valid` is zero or at least four.
#define TILED_INPUT(slot, name, aligned) \
  INPUT(slot, name) \
  layout(binding = slot) readonly buffer WideQuads_##name { vec4 name##_wide_quads[]; }; \
  layout(binding = slot) readonly buffer NarrowQuads_##name { uvec2 name##_narrow_quads[]; }; \
  Quad quad_##name(uint i, uint valid) { \
    if (valid == 0) return Quad(0); \
    if (aligned && name##_type == F32) return Quad(name##_wide_quads[(offsets[slot] + i) / 4]); \
    if (aligned) return quad_of(name##_narrow_quads[(offsets[slot] + i) / 4], name##_type); \
    vec4 values; \
    [[unroll]] for (uint j = 0; j < 4; ++j) values[j] = j < valid ? load_##name(i + j) : 0; \
    return Quad(values); \
  }

// Returns how many elements exist from this column on, in a matrix that ends at these bounds.
uint valid_from(uint row, uint column, uint end_row, uint end_column) {
  return row < end_row && column < end_column ? end_column - column : 0;
}
