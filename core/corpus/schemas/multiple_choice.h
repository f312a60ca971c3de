// Builds a multiple-choice question from a record's fields. Errors are thrown as UnusableRecord.
#pragma once

#include "core/corpus/formats/value.h"
#include "core/corpus/records.h"

namespace lullwork::formats {

// `choices` is a list of texts, or an object with the lists "text" and "label". `answer` is the right one's index from
// 0, its label or letter, or its text. Both are emptied.
Record multiple_choice(std::string stem, Value& choices, Value& answer);

}  // namespace lullwork::formats
