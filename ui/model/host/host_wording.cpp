#include "ui/model/host/host_wording.h"

#include <QRegularExpression>

#include "ui/model/wording.h"

namespace lullwork {

QString HostWording::error(const QString& message) {
  const std::initializer_list<std::pair<const char*, QString>> advice = {
      {"Choose another address with --listen.",
       tr("Choose another port, or close the program that is using this one.")},
      {"Make one with lullwork init.", tr("Choose the folder that holds that file.")},
      {"with --model, or longer rows with --set model.context=N", tr("under Advanced")},
      {"with --chat-template NAME", tr("under Advanced, as Chat template")},
      {"Serve it first, or give --public-url.", tr("Start hosting it first.")},

      {"Then run lullwork resume.", tr("Then press Resume.")},
      {"with --method qlora", tr("with the method QLoRA")},
      {"with --format hf or gguf", tr("as a Hugging Face folder or a GGUF file")},
      {"with --format hf", tr("as a Hugging Face folder")}};
  QString text = display_text(message.toStdString());
  text.remove(QRegularExpression(R"( Go back to it with lullwork rollback --round \d+\.)"));
  for (const auto& [flags, controls] : advice) text.replace(flags, controls);
  return text;
}

QString HostWording::data_message(QString message) {
  return message.replace("with --encoding NAME", tr("under Encoding"))
      .replace("as with --field ", tr("under Fields, as in "))
      .replace(" or with --field ", tr(" or in "))
      .replace(" --field ", ", ")
      .replace(", or name data that the model has not seen with --holdout", "");
}

QString HostWording::reach(const HostView& hosted) {
  switch (hosted.reach) {
    case Reach::this_pc:
      return tr("Only this PC can reach the invite");
    case Reach::this_network:
      return tr("PCs on this network can reach the invite");
    case Reach::anybody:
      return hosted.port_mapping && !hosted.port_mapping->external_address.empty()
                 ? tr("Anybody can reach the invite")
                 : tr("Anybody can reach the invite, once your router or tunnel is set up");
  }
  return {};
}

QString HostWording::setup_advice(const HostingConfig& hosting) {
  const QString port = hosting.port == 0 ? tr("Lullwork picks a free port when you start hosting.")
                                         : tr("The project uses TCP port %1.").arg(hosting.port);
  switch (hosting.reach) {
    case Reach::this_pc:
      return tr("To let other PCs in your home join, choose This network. For volunteers elsewhere, choose Anybody.");
    case Reach::this_network:
      return port + ' ' +
             tr("Allow that port in this PC's firewall. Devices on a guest Wi-Fi usually cannot reach each other. For "
                "volunteers elsewhere, choose Anybody.");
    case Reach::anybody:
      return port + ' ' + ingress_advice(hosting.ingress) + ' ' +
             tr("Lullwork cannot test the address, so try the link on a phone with its Wi-Fi off.");
  }
  return {};
}

QString HostWording::ingress_advice(Ingress ingress) {
  switch (ingress) {
    case Ingress::router:
      return tr(
          "Lullwork asks your router to forward that port while you host. Allow it in this PC's firewall. Leave the "
          "public address empty to use the router's. Enter one if you have a name for it, or have forwarded the port "
          "yourself. Everybody who has the link can see that address.");
    case Ingress::tunnel:
      return tr("Start a TCP tunnel, such as ssh -R, to that port of 127.0.0.1, and enter the address of its far end.");
    case Ingress::proxy:
      return tr(
          "Run a tunnel or a web server on this PC, such as Tailscale Funnel, cloudflared or nginx. Have it pass plain "
          "HTTP to that port of 127.0.0.1, and enter its https address.");
  }
  return {};
}

QString HostWording::data_privacy_warning() {
  return tr("Volunteers can read the training data. Use nothing that is private, or that you may not pass on.");
}

QString HostWording::file_name(const std::string& project_name) {
  const QStringList words = QString::fromStdString(project_name)
                                .left(48)
                                .split(QRegularExpression(R"([^\p{L}\p{M}\p{N}]+)"), Qt::SkipEmptyParts);
  return words.isEmpty() ? "project" : words.join('-');
}

}  // namespace lullwork
