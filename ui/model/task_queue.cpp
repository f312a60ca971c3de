#include "ui/model/task_queue.h"

#include <QPointer>

#include "core/base/error.h"

namespace lullwork {

TaskQueue::TaskQueue(int threads) { pool_.setMaxThreadCount(threads); }

void TaskQueue::post(QObject* receiver, std::function<Reply()> work, OnFailure failed) {
  pool_.start([this, alive = QPointer(receiver), work = std::move(work), failed = std::move(failed)] {
    Reply reply;
    try {
      reply = work();
    } catch (const Stopped&) {
      return;
    } catch (const std::exception& error) {
      reply = [failed, cause = QString::fromUtf8(error.what())] { failed(cause); };
    }
    QMetaObject::invokeMethod(
        this,
        [alive, reply = std::move(reply)] {
          if (alive) reply();
        },
        Qt::QueuedConnection);
  });
}

}  // namespace lullwork
