// A ProjectForm describes a new project as the window asks for it. Checking a form gives a draft and a review, or names
// the section of the form that is wrong.
#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "core/owner/create/project_plan.h"
#include "core/owner/host/hosting_config.h"

namespace lullwork {

struct CreationMonitor;
struct Draft;

enum class ModelSource : uint8_t { preset, hub, folder };
constexpr auto enum_names(ModelSource /*tag*/) { return std::array{"preset", "hub", "folder"}; }

// A member that is empty or zero is left to the project's defaults.
struct ProjectForm {
  std::string name;
  std::string owner;
  std::string description;
  std::string licence;
  std::vector<Path> data;
  ModelSource source = ModelSource::preset;
  std::string model;
  std::string method;
  std::string chat_template;
  int64_t tokens = 0;
  int64_t volunteers = 0;
  double uplink_mbit = 0;
  // The project's own folder is created inside this one.
  Path parent;
  uint16_t port = default_host_port;
  // The data's field names are kept as they were typed, such as "prompt=english, completion=pirate".
  std::string fields;
  std::string encoding;
  // Unless the tokens are given, they are chosen so that the project is estimated to take this long.
  int64_t seconds = 0;
};

enum class Goal : uint8_t { write, answer, reason };

// A ModelSuggestion has the values for the form's members of the same names.
struct ModelSuggestion {
  std::string title;
  std::string note;
  ModelSource source = ModelSource::hub;
  std::string model;
  std::string method;
};

// The best choice for most owners comes first.
std::vector<ModelSuggestion> suggestions_for(Goal goal);

struct MethodChoice {
  // This is the value for ProjectForm::method.
  std::string key;
  std::string summary;
};

// Lists the catalogue's methods that can start from this source. The default comes first.
std::vector<MethodChoice> method_choices(ModelSource source);

// An error belongs to one of the form's sections. The section `start` takes the errors that concern no field.
enum class FormSection : uint8_t { about, data, model, options, start };

struct FormError {
  FormSection section = FormSection::start;
  std::string message;
};

// The owner reads this before the project is created.
struct ProjectReview {
  // These count the data's records.
  int64_t kept = 0;
  int64_t dropped = 0;
  int64_t tokens = 0;
  // If this is true, `tokens` counts bytes, because the tokenizer is still to be learnt.
  bool counted_in_bytes = false;
  // Training will read the data this many times.
  double passes = 0;
  std::string report;
  std::string sample;
  ProjectPlan plan;
  // Each line of the plan has a title and a text.
  std::vector<std::pair<std::string, std::string>> plan_lines;
  Path folder;
};

struct CheckedForm {
  std::shared_ptr<const Draft> draft;
  ProjectReview review;
};

using FormCheck = std::variant<CheckedForm, FormError>;

// Drafts the project and checks all of its data, without creating anything. The project's folder is to be called
// `folder_name`, with a number appended if that name is taken. It throws Stopped if the check is cancelled.
FormCheck check_form(const ProjectForm& form, const std::string& folder_name, const CreationMonitor& monitor);

}  // namespace lullwork
