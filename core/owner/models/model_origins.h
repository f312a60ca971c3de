// These functions find the projects that have trained a model, so that a new project does not hold out what they
// trained on.
#pragma once

#include <string>
#include <vector>

#include "core/base/files/files.h"

namespace lullwork {

// Returns the folders of the projects that trained these models, as far as those folders still exist. A model is a
// project, or a folder that this user has exported or merged, wherever it has been moved since. Throws an Error
// for a model whose origins could not be recorded.
std::vector<Path> ancestor_projects(const std::vector<std::string>& models);

// Records that the weights in `folder` were made from these models. The record lies in the user's data folder, because
// an export may be published and must not reveal anything about its data or this PC. If the record cannot be written,
// the folder is marked instead. Call this before the folder is moved into place, so that no crash can leave it
// unmarked.
void record_origins(const Path& folder, const std::vector<std::string>& models);

// Returns the files of the shards that these projects train on.
std::vector<Path> training_shards_of(const std::vector<Path>& projects);

}  // namespace lullwork
