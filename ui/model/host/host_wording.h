// Puts an owner's errors, choices and names into the form in which the Host page needs them.
#pragma once

#include <QCoreApplication>

#include "core/owner/host/hosting.h"

namespace lullwork {

class HostWording {
  Q_DECLARE_TR_FUNCTIONS(HostWording)

 public:
  // An error that points to the page's controls, in place of the command line's flags.
  static QString cause(const QString& error);
  static QString reach(Reach reach);
  // To make this choice work, or to widen it.
  static QString what_to_do(const Hosting& hosting);
  static QString who_reads_the_data();
  // "Zoë's poems: 2" -> "Zoë-s-poems-2"
  static QString file_name(const std::string& project_name);
};

}  // namespace lullwork
