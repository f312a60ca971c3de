#include "core/owner/demo/little_tales.h"

#include <map>
#include <vector>

#include "core/base/random.h"

namespace lullwork {
namespace {

// A <name> is replaced by one of its choices. A name in capitals keeps its first choice for the whole tale.
const std::map<std::string_view, std::vector<std::string_view>>& grammar() {
  static const std::map<std::string_view, std::vector<std::string_view>> rules = {
      {"tale",
       {"<opening> <trouble> <meeting> <deed> <ending>", "<opening> <habit> <trouble> <deed> <ending>",
        "<opening> <habit> <meeting> <talk> <deed> <ending>", "<opening> <trouble> <meeting> <talk> <ending>"}},
      {"opening",
       {"Once there was a <mood> <HERO> who lived <place>.", "A <mood> <HERO> had a <size> house <place>.",
        "Long ago, a <size> <HERO> made a home <place>.", "There was a <mood> <HERO> who kept a garden <place>."}},
      {"habit",
       {"Every <time> the <HERO> <went> to look for <food>.", "The <HERO> liked to <hobby> in the <weather>.",
        "The <HERO> loved <food>, and had a <colour> <THING>."}},
      {"trouble",
       {"One <time> the wind took the <colour> <THING> away.", "One <time> the <HERO> lost a <size> <THING>.",
        "Then the <weather> came, and the <HERO> could not find the <THING>.",
        "But the <THING> fell <place>, and the <HERO> felt <low>."}},
      {"meeting",
       {"The <HERO> <went> and met a <mood> <FRIEND>.", "Soon a <size> <FRIEND> came by with some <food>.",
        "A <FRIEND> was waiting <place>."}},
      {"talk",
       {"\"Have you seen my <THING>?\" asked the <HERO>.", "\"Do not be <low>,\" said the <FRIEND>.",
        "\"Let us look <place>,\" said the <FRIEND>.", "\"Will you <hobby> with me?\" asked the <FRIEND>."}},
      {"deed",
       {"They <went> until the <time> was over.", "The <HERO> looked <place>, and there was the <THING>.",
        "At last a <FRIEND> found the <THING> <place>.", "So the <HERO> made a new <THING> out of <stuff>."}},
      {"ending",
       {"They shared the <food> and went home.", "From then on, the <HERO> was never <low> again.",
        "That night the <HERO> slept well, and dreamed of <food>.", "And they still <hobby> together every <time>."}},
      {"HERO", {"<animal>"}},
      {"FRIEND", {"<animal>"}},
      {"THING",
       {"lantern", "kite", "basket", "drum", "hat", "boat", "bell", "key", "scarf", "map", "teapot", "ladder"}},
      {"animal",
       {"fox", "badger", "mouse", "heron", "rabbit", "frog", "hedgehog", "goat", "sparrow", "turtle", "bear", "beetle",
        "duck", "squirrel", "dragon", "robot"}},
      {"mood", {"brave", "sleepy", "clever", "gentle", "curious", "cheerful", "shy", "grumpy", "patient", "kind"}},
      {"size", {"small", "tiny", "big", "little", "round", "tall"}},
      {"colour", {"red", "green", "blue", "golden", "silver", "yellow"}},
      {"low", {"sad", "lonely", "afraid", "worried", "cross"}},
      {"place", {"<by> the <spot>", "<by> the <size> <spot>", "under the old bridge", "on top of the hill"}},
      {"by", {"near", "behind", "beside", "by"}},
      {"spot", {"river", "mill", "forest", "pond", "meadow", "tower", "well", "orchard", "harbour", "wall"}},
      {"time", {"morning", "evening", "day", "night", "summer", "winter"}},
      {"weather", {"rain", "snow", "fog", "storm", "frost"}},
      {"went", {"<moved> along the <way>", "<moved> across the <way>", "<moved> down to the <spot>"}},
      {"moved", {"walked", "ran", "wandered", "hurried", "crept", "hopped"}},
      {"way", {"road", "field", "valley", "shore", "lane"}},
      {"hobby", {"sing", "dance", "paint", "read", "bake bread", "count the stars", "tell stories"}},
      {"food", {"apples", "berries", "honey", "plums", "warm soup", "chestnuts", "seed cake"}},
      {"stuff", {"reeds", "leaves", "wool", "paper", "clay", "twigs"}}};
  return rules;
}

// A Cast remembers the choice for each name in capitals.
using Cast = std::map<std::string_view, std::string>;

std::string expand(std::string_view pattern, Cast& cast, Random& random) {
  std::string text;
  for (size_t open = pattern.find('<'); open != std::string_view::npos; open = pattern.find('<')) {
    const size_t close = pattern.find('>', open);
    const std::string_view name = pattern.substr(open + 1, close - open - 1);
    const std::vector<std::string_view>& choices = grammar().at(name);
    const std::string words =
        cast.contains(name) ? cast.at(name) : expand(choices[random.below(choices.size())], cast, random);
    if (name.front() <= 'Z') cast[name] = words;
    text.append(pattern.substr(0, open)).append(words);
    pattern.remove_prefix(close + 1);
  }
  return text.append(pattern);
}

}  // namespace

std::string little_tales(size_t bytes, uint64_t seed) {
  Random random(seed);
  std::string text;
  while (text.size() < bytes) {
    Cast cast;
    const std::string tale = expand("<tale>\n", cast, random);
    if (cast["HERO"] != cast["FRIEND"]) text += tale;
  }
  return text;
}

}  // namespace lullwork
