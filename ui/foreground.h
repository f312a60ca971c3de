// A second launch hands its right to take the focus to the app that is already running.
#pragma once

namespace lullwork {

void let_running_app_come_to_front();

}  // namespace lullwork
