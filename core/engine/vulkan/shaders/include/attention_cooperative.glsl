// These are the tile products of attention.comp on cooperative matrices. Each subgroup has MATRIX_M of the own tokens,
// and keeps them and their sums in registers.

const uint STRIPS = (OTHER_TOKENS + MATRIX_N - 1) / MATRIX_N;
const uint STAGED_WIDTH = MATRIX_N;
const uint DEPTH_MATRICES = (PADDED_WIDTH + MATRIX_K - 1) / MATRIX_K;
const uint SUM_MATRICES = (PADDED_WIDTH + MATRIX_N - 1) / MATRIX_N;
const uint FACTOR_STRIDE = OTHER_TOKENS + (4 * PADDING);
#define SUBGROUP_SIZE (THREADS * MATRIX_M / OWN_TOKENS)
#define Cells SumMatrix
#define CELLS uint(cell_places.length())
#define FIRST_ROW (gl_SubgroupID * MATRIX_M)

shared float16_t factors[OWN_TOKENS * FACTOR_STRIDE];
shared float staged[OWN_TOKENS * STAGED_WIDTH];
LeftMatrix own_firsts[DEPTH_MATRICES];
LeftMatrix own_seconds[DEPTH_MATRICES];
SumMatrix first_sums[SUM_MATRICES];
SumMatrix second_sums[SUM_MATRICES];
// Only the driver knows which thread holds which cell. Loading a matrix of the cells' own places tells each thread.
SumMatrix cell_places;

uint cell_row(uint cell) { return uint(cell_places[cell]) / MATRIX_N; }
uint cell_column(uint cell, uint strip) { return (strip * MATRIX_N) + (uint(cell_places[cell]) % MATRIX_N); }
Cells cells_of(float value) { return Cells(value); }
void stage_cells(Cells cells) { coopMatStore(cells, staged, FIRST_ROW * STAGED_WIDTH, STAGED_WIDTH, BY_ROWS); }

// The own tokens pass through the other side's tiles, which have room for them, on their way into registers.
void load_own(out LeftMatrix matrices[DEPTH_MATRICES], bool second) {
  barrier();
  FOR_COLUMNS(i, OWN_TOKENS * QUADS)
    other_tiles[(i / QUADS * STRIDE) + (i % QUADS)] = own_quad(i / QUADS, i % QUADS, second);
  barrier();
  [[unroll]] for (uint k = 0; k < DEPTH_MATRICES; ++k)
    coopMatLoad(matrices[k], other_tiles, (FIRST_ROW * STRIDE) + (k * MATRIX_K / 4), STRIDE, BY_ROWS);
}

void begin_tile() {
  FOR_COLUMNS(i, OWN_TOKENS * STAGED_WIDTH) staged[i] = float(i);
  load_own(own_firsts, false);
  if (MODE != FORWARD) load_own(own_seconds, true);
  coopMatLoad(cell_places, staged, FIRST_ROW * STAGED_WIDTH, STAGED_WIDTH, BY_ROWS);
  [[unroll]] for (uint i = 0; i < SUM_MATRICES; ++i) {
    first_sums[i] = SumMatrix(0.0);
    second_sums[i] = SumMatrix(0.0);
  }
}

// Multiplies the own side's first or second tensor by the transpose of the other side's.
void multiply_sides(out Cells products[STRIPS], bool second) {
  [[unroll]] for (uint strip = 0; strip < STRIPS; ++strip) {
    const uint token = (second ? OTHER_TOKENS : 0) + (strip * MATRIX_N);
    products[strip] = SumMatrix(0.0);
    [[unroll]] for (uint k = 0; k < DEPTH_MATRICES; ++k) {
      RightMatrix other;
      coopMatLoad(other, other_tiles, (token * STRIDE) + (k * MATRIX_K / 4), STRIDE, BY_COLUMNS);
      if (second) {
        products[strip] = coopMatMulAdd(own_seconds[k], other, products[strip]);
      } else {
        products[strip] = coopMatMulAdd(own_firsts[k], other, products[strip]);
      }
    }
  }
}

// Adds the tile of cells, times the other side's first or second tensor, to the sums of that name.
void accumulate(Cells tile[STRIPS], bool second) {
  // An accumulator can become a left operand only by way of memory. Each subgroup has its own rows there.
  subgroup_barrier();
  [[unroll]] for (uint strip = 0; strip < STRIPS; ++strip) {
    [[unroll]] for (uint cell = 0; cell < CELLS; ++cell)
      factors[(cell_row(cell) * FACTOR_STRIDE) + cell_column(cell, strip)] = float16_t(tile[strip][cell]);
  }
  subgroup_barrier();
  [[unroll]] for (uint k = 0; k < OTHER_TOKENS; k += MATRIX_K) {
    LeftMatrix own;
    coopMatLoad(own, factors, (FIRST_ROW * FACTOR_STRIDE) + k, FACTOR_STRIDE, BY_ROWS);
    [[unroll]] for (uint i = 0; i < SUM_MATRICES; ++i) {
      RightMatrix other;
      coopMatLoad(other, other_tiles, (((second ? OTHER_TOKENS : 0) + k) * STRIDE) + (i * MATRIX_N / 4), STRIDE, BY_ROWS);
      if (second) {
        second_sums[i] = coopMatMulAdd(own, other, second_sums[i]);
      } else {
        first_sums[i] = coopMatMulAdd(own, other, first_sums[i]);
      }
    }
  }
}

void write_sums(bool second) {
  [[unroll]] for (uint i = 0; i < SUM_MATRICES; ++i) {
    subgroup_barrier();
    if (second) {
      stage_cells(second_sums[i]);
    } else {
      stage_cells(first_sums[i]);
    }
    subgroup_barrier();
    [[dont_unroll]] for (uint cell = gl_SubgroupInvocationID; cell < MATRIX_M * MATRIX_N; cell += SUBGROUP_SIZE) {
      write_result(FIRST_ROW + (cell / MATRIX_N), (i * MATRIX_N) + (cell % MATRIX_N),
                   staged[(FIRST_ROW * STAGED_WIDTH) + cell], second);
    }
  }
}
