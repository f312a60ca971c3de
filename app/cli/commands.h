// The commands of `lullwork`, over plain arguments. Results go to standard output, and all else to standard error.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace lullwork {

// Each command reads the arguments that its --help lists.
struct Arguments {
  bool json = false;
  // The first positional argument: a project folder, a model folder or an invite link.
  std::string subject;
  std::string output;
  std::vector<std::string> data;
  std::vector<std::string> held_out;
  std::string preset = "nano";
  // KEY=VALUE, from --set and from the flags that stand for one.
  std::vector<std::string> settings;
  std::string listen = "127.0.0.1:7355";
  std::string public_url;
  std::string home;
  std::string device = "auto";
  std::string server_device = "cpu";
  int threads = 0;
  double pace = 0;
  bool always = false;
  int volunteers = 0;
  bool window = false;
  bool in_rehearsal = false;
  std::string prompt;
  int64_t max_tokens = 200;
  double temperature = 0.8;
  std::optional<uint32_t> seed;
};

void init_command(const Arguments& arguments);
void serve_command(const Arguments& arguments);
void rehearse_command(const Arguments& arguments);
void status_command(const Arguments& arguments);

void export_command(const Arguments& arguments);
void eval_command(const Arguments& arguments);
void generate_command(const Arguments& arguments);

void donate_command(const Arguments& arguments);
void history_command(const Arguments& arguments);
void settings_command(const Arguments& arguments);
void identity_command(const Arguments& arguments);
void gpus_command(const Arguments& arguments);

}  // namespace lullwork
