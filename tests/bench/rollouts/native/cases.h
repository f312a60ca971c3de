// These cases of ./run bench rollouts need the product's own classes. The Python part starts them.
#pragma once

#include "core/owner/create/create_project.h"
#include "core/owner/project/project_folder.h"

namespace lullwork {

struct BenchInputs {
  Path chat_model;
  Path second_model;
  Path tiny_model;
  Path questions;
  Path tiny_questions;
};

inline ProjectFolder make_project(const Path& folder, const Path& model, const Path& data, Overrides settings) {
  create_project(
      draft_project({.folder = folder, .data = {data}, .model = model.string(), .settings = std::move(settings)}));
  return ProjectFolder(folder);
}

void honest_case(const BenchInputs& inputs);
void cheats_case(const BenchInputs& inputs);
void generate_crowd_case(const BenchInputs& inputs);
void grpo_crowd_case(const BenchInputs& inputs);

}  // namespace lullwork
