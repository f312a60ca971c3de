// Turns the blobs that a job names into weights and rows that are known to fit its model.
#pragma once

#include "core/engine/engine.h"
#include "core/engine/model/device_model.h"
#include "core/tensors/files/safetensors.h"
#include "core/tensors/files/shard.h"

namespace lullwork {

ModelWeights load_weights(const ModelRef& model, const JobContext& context);
// Loads a model that only runs forward. An adapter that changes nothing is left out, which spares its products.
DeviceModel model_for_inference(ModelRef model, const JobContext& context);
// The returned function computes the tensors of a model that has a blend. Both arguments must outlive it.
TensorMaker blended_tensor_maker(const ModelRef& model, const JobContext& context);

// Returns an empty view if there is no hash.
std::string_view read_optional_blob(const std::optional<Hash>& hash, const JobContext& context);

// Gathers the rows in the order in which they are named.
// Returns no counts if there is no blob.
std::vector<float> load_token_counts(const std::optional<Hash>& blob, const ModelShape& shape,
                                     const JobContext& context);

Shard load_rows(const Rows& rows, const ModelShape& shape, const JobContext& context);

}  // namespace lullwork
