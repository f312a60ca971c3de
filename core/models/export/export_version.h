// States the version of every format that Lullwork exports, which Lullwork checks when it reads an export back.
#pragma once

namespace lullwork {

constexpr int export_version = 1;

}  // namespace lullwork
