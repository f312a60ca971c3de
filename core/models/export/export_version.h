// The version of every format that Lullwork exports, which it checks when it reads one back.
#pragma once

namespace lullwork {

constexpr int export_version = 1;

}  // namespace lullwork
