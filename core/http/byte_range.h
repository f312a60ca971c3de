// These functions read the two HTTP headers with which a transfer resumes.
#pragma once

#include <cstdint>
#include <string_view>

namespace lullwork {

// Returns where a download starts. A Range of any form but "bytes=N-" is ignored, as HTTP allows.
int64_t download_offset(std::string_view range);

// Returns where an upload's body of `length` bytes belongs in a file of `whole` bytes. Throws an HttpError if the body
// does not fit.
int64_t upload_offset(std::string_view content_range, uint64_t length, int64_t whole);

}  // namespace lullwork
