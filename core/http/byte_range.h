// The two HTTP headers with which a transfer resumes.
#pragma once

#include <cstdint>
#include <string_view>

namespace lullwork {

// Where a download starts. A Range of any form but "bytes=N-" is ignored, as HTTP allows.
int64_t download_offset(std::string_view range);

// Where an upload's body of `length` bytes belongs, in a blob of `whole`. Refuses a body that does not fit.
int64_t upload_offset(std::string_view content_range, uint64_t length, int64_t whole);

}  // namespace lullwork
