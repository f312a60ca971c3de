// Holds the operations between a decoder's matrix products. Each function runs forward, and records its backward pass
// on the tape. The weights must outlive the tape.
#pragma once

#include "core/engine/model/tape.h"
#include "core/engine/model/weight.h"

namespace lullwork {

// Holds the residual stream in fp32, and the output of a branch that is still to be added to it. Both are (N, C).
struct Residual {
  Variable stream;
  Variable branch;
};

Variable add_residual(Tape& tape, const Residual& residual);

struct Normed {
  Variable stream;
  Variable normed;
};

// Adds the branch to the stream and normalises the sum, by LayerNorm if there is a bias and otherwise by RMSNorm. The
// branch and the normed sum have the type `type`.
Normed add_and_norm(Tape& tape, const Residual& input, const Weight& weight, const Weight* bias, double epsilon,
                    ElementType type);

// Holds indices into a table's rows. Backend::add_rows() explains `order`.
struct RowIndices {
  DeviceTensor ids;
  DeviceTensor order;
};

// Turns N indices into fp32 rows (N, C).
Variable embed(Tape& tape, const Weight& table, const RowIndices& indices);
// The ids are in ascending order.
Variable select_rows(Tape& tape, const Variable& input, const DeviceTensor& ids);
Variable convert(Tape& tape, const Variable& input, ElementType type);
Variable scale(Tape& tape, const Variable& input, double factor);
// Cuts the columns into parts of these widths.
std::vector<Variable> split_columns(Tape& tape, const Variable& input, const std::vector<int64_t>& widths);

// These two write over their inputs or their inputs' gradients, so nothing else may use those.
Variable rotate(Tape& tape, const Variable& heads, const RopeTable& table, const DeviceTensor& positions);
Variable activate(Tape& tape, Activation kind, const Variable& input, const Variable& up = {});

// The queries, keys and values are each (tokens, heads, D). The result is (N, H x D).
Variable attend(Tape& tape, const Variable& queries, const Variable& keys, const Variable& values,
                const std::shared_ptr<const Documents>& documents, int64_t window);

}  // namespace lullwork
