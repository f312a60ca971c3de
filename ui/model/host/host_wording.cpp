#include "ui/model/host/host_wording.h"

#include <QRegularExpression>

#include "ui/model/wording.h"

namespace lullwork {

QString HostWording::cause(const QString& error) {
  const std::initializer_list<std::pair<const char*, QString>> advice = {
      {"Choose another address with --listen.", tr("Choose another port, or end the program that has this one.")},
      {"Make one with lullwork init.", tr("Choose the folder that holds that file.")},
      {"with --model, or longer rows with --set model.context=N", tr("under Model")},
      {"with --chat-template NAME", tr("under Chat template")},
      {"Serve it first, or give --public-url.", tr("Start hosting it first.")},
      {"Serve the project again, or give --public-url.", tr("Stop hosting it, and start again.")},
      {"serve the project again so that it reads them",
       tr("close the project and open it again so that it reads them")},
      {"Then run lullwork resume.", tr("Then press Resume.")},
      {"with --method qlora", tr("with the method QLoRA")},
      {"with --format hf or gguf", tr("as a Hugging Face folder or a GGUF file")},
      {"with --format hf", tr("as a Hugging Face folder")}};
  QString text = shown(error.toStdString());
  text.remove(QRegularExpression(R"( Go back to it with lullwork rollback --round \d+\.)"));
  for (const auto& [flags, controls] : advice) text.replace(flags, controls);
  return text;
}

QString HostWording::reach(Reach reach) {
  if (reach == Reach::this_pc) return tr("Only this PC can reach the invite");
  if (reach == Reach::this_network) return tr("PCs on this network can reach the invite");
  return tr("Anybody can reach the invite, if the way here is open");
}

QString HostWording::what_to_do(const Hosting& hosting) {
  if (hosting.reach == Reach::this_pc)
    return tr("To let in the PCs in your home, choose This network. For volunteers elsewhere, choose Anybody.");
  const QString port = hosting.port == 0 ? tr("the port") : tr("port %1").arg(hosting.port);
  if (hosting.reach == Reach::this_network) {
    return tr("Let %1 (TCP) through this PC's firewall. A guest Wi-Fi usually keeps its devices apart. For volunteers "
              "elsewhere, choose Anybody.")
        .arg(port);
  }
  const QString test = tr("Lullwork judges by the address alone, so open the link on a phone with its Wi-Fi off.");
  if (hosting.way == Way::router) {
    return tr("In the router, forward %1 (TCP) to this PC, and let it through this PC's firewall. Give the router's "
              "public address, or a name for it: everybody who has the link learns it. If your provider gives you "
              "none, use a tunnel. %2")
        .arg(port, test);
  }
  if (hosting.way == Way::tunnel) {
    return tr("Start a tunnel that passes TCP to %1 of 127.0.0.1, such as ssh -R, and give the address of its far end. "
              "%2")
        .arg(port, test);
  }
  return tr("Have a tunnel or a web server on this PC, such as Tailscale Funnel, cloudflared or nginx, pass plain HTTP "
            "to %1 of 127.0.0.1, and give its https address. %2")
      .arg(port, test);
}

QString HostWording::who_reads_the_data() {
  return tr("Volunteers can read the training data. Use nothing that is private, or that you may not pass on.");
}

QString HostWording::file_name(const std::string& project_name) {
  const QStringList words = QString::fromStdString(project_name)
                                .left(48)
                                .split(QRegularExpression(R"([^\p{L}\p{M}\p{N}]+)"), Qt::SkipEmptyParts);
  return words.isEmpty() ? "project" : words.join('-');
}

}  // namespace lullwork
