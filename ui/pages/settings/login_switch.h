// This switch shows and changes whether the desktop starts Lullwork at login.
#pragma once

#include <QCheckBox>

#include "ui/model/volunteer_model.h"

namespace lullwork {

// The switch has the object name "start_at_login", and is disabled until the desktop has answered.
QCheckBox* make_login_switch(VolunteerModel& model);

}  // namespace lullwork
