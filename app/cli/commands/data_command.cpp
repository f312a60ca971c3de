// The command `add-data` gives a project more data.
#include <iostream>
#include <nlohmann/json.hpp>

#include "app/cli/arguments/draft_arguments.h"
#include "app/cli/arguments/project_arguments.h"
#include "app/cli/commands.h"
#include "app/cli/output/corpus_report_json.h"
#include "app/cli/output/results.h"
#include "app/cli/output/stage_bar.h"
#include "core/corpus/report_text.h"
#include "core/owner/create/add_data.h"

namespace lullwork {
namespace {

struct AddDataArguments : FolderArguments {
  std::vector<std::string> data;
  std::vector<std::string> held_out;
  // The options that need no conversion are stored here.
  NewData request;
};

void data_command(const AddDataArguments& arguments) {
  NewData request = arguments.request;
  request.data = {arguments.data.begin(), arguments.data.end()};
  request.held_out = {arguments.held_out.begin(), arguments.held_out.end()};
  StageBar bar;
  const AddedData added = add_data(arguments.folder, request, bar.monitor());
  bar.clear();
  std::cerr << describe(added.report);
  for (const std::string& address : added.pinned_addresses)
    std::cerr << printable(formatted("The data set is {}\n", address));
  const ProjectControls& controls = added.controls;
  const Json json = {{"training_tokens", added.training_tokens},
                     {"held_out_tokens", added.held_out_tokens},
                     {"share", added.share},
                     {"passes", added.passes},
                     {"target_tokens", controls.target_tokens},
                     {"rounds", controls.rounds},
                     {"data_sets", added.pinned_addresses},
                     {"report", report_to_json(added.report)}};
  print_result(
      arguments, json,
      formatted("Added {} tokens to train on, which volunteers can read, and {} held out.\n"
                "They supply {:.1f}% of the rows from now on, and will be read {:.1f} times.\n"
                "The target is now {} tokens in {} rounds, of which {} are done.",
                with_commas(added.training_tokens), with_commas(added.held_out_tokens), 100 * added.share, added.passes,
                with_commas(controls.target_tokens), with_commas(controls.rounds), with_commas(controls.round)));
}

void declare_add_data(CommandOptions& command, AddDataArguments& arguments) {
  declare_folder(command, arguments);
  command.texts("--data PATH", arguments.data, "Add these files, folders and hf:// data sets.").required();
  command.texts("--holdout PATH", arguments.held_out,
                "Measure the new data's loss on this. The default is a data set's test split, or a tenth of the data.");
  declare_read_options(command, arguments.request.read_options);
  command.number("--share FRACTION", arguments.request.share, 0.01, 0.99,
                 "Take this share of the rows from the new data. The default reads it twice, or once in a model that "
                 "started from scratch, and is 0.5 at most.");
  command.count("--tokens N", arguments.request.tokens, 0, max_project_tokens,
                "Add this many tokens to the target. The default is enough to read the new data.");
}

}  // namespace

void add_data_command(CommandLine& line) {
  line.add("add-data", "Add data to a project, even while it trains. It keeps its link, weights and credit.",
           "add-data helper --data more_chats.jsonl", data_command, declare_add_data);
}

}  // namespace lullwork
