// Loads the user's language, for the window's own words and for the sentences that the core writes.
#pragma once

#include <QLocale>

namespace lullwork {

// From the folder's lullwork_LANGUAGE.qm. Without one, all stays English. Call it before any other thread runs.
void install_translations(const QLocale& locale, const QString& folder);

}  // namespace lullwork
