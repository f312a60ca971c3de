// Loads the user's language, for the window's own text and for the sentences that the core writes.
#pragma once

#include <QLocale>

namespace lullwork {

// Reads lullwork_LANGUAGE.qm from the folder. Without that file, all text stays English.
// Call this function before any other thread runs.
void install_translations(const QLocale& locale, const QString& folder);

}  // namespace lullwork
