#include "ui/translations.h"

#include <QCoreApplication>
#include <QLibraryInfo>
#include <QTranslator>

#include "core/base/text/translation.h"

namespace lullwork {
namespace {

bool install(const QLocale& locale, const QString& name, const QString& folder) {
  auto* const translator = new QTranslator(QCoreApplication::instance());
  return translator->load(locale, name, "_", folder) && QCoreApplication::installTranslator(translator);
}

}  // namespace

void install_translations(const QLocale& locale, const QString& folder) {
  // Qt's own translations are loaded only if ours exist, so that no dialog mixes two languages.
  if (install(locale, "lullwork", folder))
    install(locale, "qtbase", QLibraryInfo::path(QLibraryInfo::TranslationsPath));
  set_translator([](const char* context, const char* english) {
    return QCoreApplication::translate(context, english).toStdString();
  });
}

}  // namespace lullwork
