#version 460
// This shader computes result = scale x left right + addend_scale x addend, for (rows, depth) x (depth, columns).
//
// A workgroup computes one tile of the result. It walks along the depth, and fetches the next tiles of both factors into
// registers while it multiplies those in shared memory. Its workers are threads, or subgroups with cooperative matrices.
#include "tiles.glsl"
CONSTANT(3, uint, WORKER_ROWS)
CONSTANT(4, uint, WORKER_COLUMNS)
// Each worker has this many rows and columns of elements, or of cooperative matrices.
CONSTANT(5, uint, OWN_ROWS)
CONSTANT(6, uint, OWN_COLUMNS)
CONSTANT(7, uint, TILE_DEPTH)
CONSTANT(8, bool, LEFT_TRANSPOSED)
CONSTANT(9, bool, RIGHT_TRANSPOSED)
CONSTANT(10, bool, LEFT_ALIGNED)
CONSTANT(11, bool, RIGHT_ALIGNED)
// The depth may be split (split-K). Each split then gives a result of its own, as each matrix of a batch does.
PARAMETERS(uint rows; uint columns; uint depth; uint row_tiles; uint splits; uint split_depth; uint segment;
           float scale; float addend_scale;)
TILED_INPUT(0, left, LEFT_ALIGNED)
TILED_INPUT(1, right, RIGHT_ALIGNED)
INPUT(2, addend)
INDEX_INPUT(3, segment_offsets)
OUTPUT(4, result)

const uint TILE_ROWS = WORKER_ROWS * OWN_ROWS * MATRIX_M;
const uint TILE_COLUMNS = WORKER_COLUMNS * OWN_COLUMNS * MATRIX_N;
// These count the quads in a stored row of each tile, without and with the padding, and the quads of the whole tile.
const uint LEFT_QUADS = (LEFT_TRANSPOSED ? TILE_ROWS : TILE_DEPTH) / 4;
const uint RIGHT_QUADS = (RIGHT_TRANSPOSED ? TILE_DEPTH : TILE_COLUMNS) / 4;
const uint LEFT_STRIDE = LEFT_QUADS + PADDING;
const uint RIGHT_STRIDE = RIGHT_QUADS + PADDING;
const uint LEFT_SIZE = TILE_ROWS * TILE_DEPTH / 4;
const uint RIGHT_SIZE = TILE_COLUMNS * TILE_DEPTH / 4;
const uint LEFT_FETCHES = (LEFT_SIZE + THREADS - 1) / THREADS;
const uint RIGHT_FETCHES = (RIGHT_SIZE + THREADS - 1) / THREADS;

shared Quad left_tile[(LEFT_TRANSPOSED ? TILE_DEPTH : TILE_ROWS) * LEFT_STRIDE];
shared Quad right_tile[(RIGHT_TRANSPOSED ? TILE_COLUMNS : TILE_DEPTH) * RIGHT_STRIDE];

// These describe this workgroup's part of the work.
uint part, first_row, end_row, first_column, end_depth;
Quad next_left[LEFT_FETCHES];
Quad next_right[RIGHT_FETCHES];

void fetch(uint first_depth) {
  const uint matrix = part / splits;
  [[unroll]] for (uint i = 0; i < LEFT_FETCHES; ++i) {
    const uint quad = (i * THREADS) + THREAD;
    const uint row = (quad / LEFT_QUADS) + (LEFT_TRANSPOSED ? first_depth : first_row);
    const uint column = (quad % LEFT_QUADS * 4) + (LEFT_TRANSPOSED ? first_row : first_depth);
    const uint valid =
        LEFT_TRANSPOSED ? valid_from(row, column, end_depth, end_row) : valid_from(row, column, end_row, end_depth);
    next_left[i] = quad_left((matrix * rows * depth) + (row * (LEFT_TRANSPOSED ? rows : depth)) + column, valid);
  }
  [[unroll]] for (uint i = 0; i < RIGHT_FETCHES; ++i) {
    const uint quad = (i * THREADS) + THREAD;
    const uint row = (quad / RIGHT_QUADS) + (RIGHT_TRANSPOSED ? first_column : first_depth);
    const uint column = (quad % RIGHT_QUADS * 4) + (RIGHT_TRANSPOSED ? first_depth : first_column);
    const uint valid =
        RIGHT_TRANSPOSED ? valid_from(row, column, columns, end_depth) : valid_from(row, column, end_depth, columns);
    next_right[i] =
        quad_right((matrix * columns * depth) + (row * (RIGHT_TRANSPOSED ? depth : columns)) + column, valid);
  }
}

void share_fetched() {
  [[unroll]] for (uint i = 0; i < LEFT_FETCHES; ++i) {
    const uint quad = (i * THREADS) + THREAD;
    if (LEFT_SIZE % THREADS != 0 && quad >= LEFT_SIZE) break;
    left_tile[(quad / LEFT_QUADS * LEFT_STRIDE) + (quad % LEFT_QUADS)] = next_left[i];
  }
  [[unroll]] for (uint i = 0; i < RIGHT_FETCHES; ++i) {
    const uint quad = (i * THREADS) + THREAD;
    if (RIGHT_SIZE % THREADS != 0 && quad >= RIGHT_SIZE) break;
    right_tile[(quad / RIGHT_QUADS * RIGHT_STRIDE) + (quad % RIGHT_QUADS)] = next_right[i];
  }
}

// The row and the column count from the tile's corner.
void write_sum(uint row, uint column, float sum) {
  if (first_row + row >= end_row || first_column + column >= columns) return;
  const uint place = (((part * rows) + first_row + row) * columns) + first_column + column;
  store_result(place, (scale * sum) + (addend_scale * load_addend(place)));
}

#ifdef COOPERATIVE
SumMatrix sums[OWN_ROWS][OWN_COLUMNS];
// A subgroup's sums pass through here on their way out, since only the driver knows which thread holds which.
shared float staged[WORKER_ROWS * WORKER_COLUMNS * MATRIX_M * MATRIX_N];

uint own_row(uint i) { return ((gl_SubgroupID / WORKER_COLUMNS * OWN_ROWS) + i) * MATRIX_M; }
uint own_column(uint j) { return ((gl_SubgroupID % WORKER_COLUMNS * OWN_COLUMNS) + j) * MATRIX_N; }

void clear_sums() {
  [[unroll]] for (uint i = 0; i < OWN_ROWS; ++i) {
    [[unroll]] for (uint j = 0; j < OWN_COLUMNS; ++j) sums[i][j] = SumMatrix(0.0);
  }
}

void multiply_tiles() {
  [[unroll]] for (uint k = 0; k < TILE_DEPTH; k += MATRIX_K) {
    LeftMatrix lefts[OWN_ROWS];
    [[unroll]] for (uint i = 0; i < OWN_ROWS; ++i) {
      if (LEFT_TRANSPOSED) {
        coopMatLoad(lefts[i], left_tile, (k * LEFT_STRIDE) + (own_row(i) / 4), LEFT_STRIDE, BY_COLUMNS);
      } else {
        coopMatLoad(lefts[i], left_tile, (own_row(i) * LEFT_STRIDE) + (k / 4), LEFT_STRIDE, BY_ROWS);
      }
    }
    [[unroll]] for (uint j = 0; j < OWN_COLUMNS; ++j) {
      RightMatrix factor;
      if (RIGHT_TRANSPOSED) {
        coopMatLoad(factor, right_tile, (own_column(j) * RIGHT_STRIDE) + (k / 4), RIGHT_STRIDE, BY_COLUMNS);
      } else {
        coopMatLoad(factor, right_tile, (k * RIGHT_STRIDE) + (own_column(j) / 4), RIGHT_STRIDE, BY_ROWS);
      }
      [[unroll]] for (uint i = 0; i < OWN_ROWS; ++i) sums[i][j] = coopMatMulAdd(lefts[i], factor, sums[i][j]);
    }
  }
}

void write_sums() {
  const uint size = MATRIX_M * MATRIX_N;
  const uint subgroup_size = THREADS / (WORKER_ROWS * WORKER_COLUMNS);
  [[unroll]] for (uint i = 0; i < OWN_ROWS; ++i) {
    [[unroll]] for (uint j = 0; j < OWN_COLUMNS; ++j) {
      coopMatStore(sums[i][j], staged, gl_SubgroupID * size, MATRIX_N, BY_ROWS);
      subgroup_barrier();
      [[dont_unroll]] for (uint cell = gl_SubgroupInvocationID; cell < size; cell += subgroup_size) {
        write_sum(own_row(i) + (cell / MATRIX_N), own_column(j) + (cell % MATRIX_N),
                  staged[(gl_SubgroupID * size) + cell]);
      }
      subgroup_barrier();
    }
  }
}
#else
float sums[OWN_ROWS][OWN_COLUMNS];

// Neighbouring threads take neighbouring rows of a tile, or neighbouring quads if a quad runs across those rows.
uint interleaved(uint i, uint worker, uint workers, bool in_quads) {
  return in_quads ? (((i / 4 * workers) + worker) * 4) + (i % 4) : (i * workers) + worker;
}
uint own_row(uint i) { return interleaved(i, THREAD / WORKER_COLUMNS, WORKER_ROWS, LEFT_TRANSPOSED); }
uint own_column(uint j) { return interleaved(j, THREAD % WORKER_COLUMNS, WORKER_COLUMNS, !RIGHT_TRANSPOSED); }

void clear_sums() {
  [[unroll]] for (uint i = 0; i < OWN_ROWS; ++i) {
    [[unroll]] for (uint j = 0; j < OWN_COLUMNS; ++j) sums[i][j] = 0;
  }
}

// Returns four of this thread's rows, each as a quad that runs along the depth from 4 k on.
mat4 left_block(uint i, uint k) {
  mat4 block;
  [[unroll]] for (uint n = 0; n < 4; ++n) {
    block[n] = left_tile[LEFT_TRANSPOSED ? (((4 * k) + n) * LEFT_STRIDE) + (own_row(i) / 4)
                                         : (own_row(i + n) * LEFT_STRIDE) + k];
  }
  return LEFT_TRANSPOSED ? transpose(block) : block;
}

mat4 right_block(uint j, uint k) {
  mat4 block;
  [[unroll]] for (uint n = 0; n < 4; ++n) {
    block[n] = right_tile[RIGHT_TRANSPOSED ? (own_column(j + n) * RIGHT_STRIDE) + k
                                           : (((4 * k) + n) * RIGHT_STRIDE) + (own_column(j) / 4)];
  }
  return RIGHT_TRANSPOSED ? block : transpose(block);
}

void multiply_tiles() {
  [[dont_unroll]] for (uint k = 0; k < TILE_DEPTH / 4; ++k) {
    mat4 lefts[(OWN_ROWS + 3) / 4];
    [[unroll]] for (uint i = 0; i < OWN_ROWS; i += 4) lefts[i / 4] = left_block(i, k);
    [[unroll]] for (uint first = 0; first < OWN_COLUMNS; first += 4) {
      const mat4 rights = right_block(first, k);
      [[unroll]] for (uint i = 0; i < OWN_ROWS; ++i) {
        [[unroll]] for (uint j = 0; j < 4; ++j) {
          sums[i][first + j] = add_dot(sums[i][first + j], lefts[i / 4][i % 4], rights[j]);
        }
      }
    }
  }
}

void write_sums() {
  [[unroll]] for (uint i = 0; i < OWN_ROWS; ++i) {
    [[unroll]] for (uint j = 0; j < OWN_COLUMNS; ++j) write_sum(own_row(i), own_column(j), sums[i][j]);
  }
}
#endif

void main() {
  // Workgroups go down a band of eight tiles before they move right, so that both factors stay in the cache.
  const uint column_tiles = divided_up(columns, TILE_COLUMNS);
  const uint tile = GROUP % (row_tiles * column_tiles);
  const uint band_start = tile / (8 * column_tiles) * 8;
  const uint band_height = min(8, row_tiles - band_start);
  const uint within_band = tile % (8 * column_tiles);
  part = GROUP / (row_tiles * column_tiles);
  first_row = (band_start + (within_band % band_height)) * TILE_ROWS;
  first_column = within_band / band_height * TILE_COLUMNS;
  end_row = rows;
  uint first_depth = part % splits * split_depth;
  end_depth = depth;
  if (has_segment_offsets && LEFT_TRANSPOSED) {
    first_depth += load_segment_offsets(segment);
    end_depth = load_segment_offsets(segment + 1);
  } else if (has_segment_offsets) {
    first_row += load_segment_offsets(segment);
    end_row = load_segment_offsets(segment + 1);
    if (first_row >= end_row) return;
  }
  end_depth = min(end_depth, first_depth + split_depth);

  clear_sums();
  fetch(first_depth);
  for (; first_depth < end_depth; first_depth += TILE_DEPTH) {
    share_fetched();
    barrier();
    fetch(first_depth + TILE_DEPTH);
    multiply_tiles();
    barrier();
  }
  write_sums();
}
