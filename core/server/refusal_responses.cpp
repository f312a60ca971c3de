#include "core/server/refusal_responses.h"

#include "core/http/http_error.h"

namespace lullwork {
namespace {

RefusalCode code_for(HttpError::Status status) {
  switch (status) {
    case HttpError::Status::bad_request:
      return RefusalCode::malformed;
    case HttpError::Status::not_found:
      return RefusalCode::not_found;
    case HttpError::Status::content_too_large:
      return RefusalCode::oversized;
    case HttpError::Status::range_not_satisfiable:
      return RefusalCode::wrong_offset;
    case HttpError::Status::unprocessable_content:
      return RefusalCode::misshapen;
    case HttpError::Status::service_unavailable:
      break;
  }
  return RefusalCode::unavailable;
}

}  // namespace

HttpResponse response_to(const Refusal& refusal) {
  HttpResponse response{refusal.http_status(), encode_refusal(refusal)};
  response.set_retry_after(refusal.retry_after_seconds);
  return response;
}

HttpResponse refusal_response(const Error& error) {
  const auto* const http_error = dynamic_cast<const HttpError*>(&error);
  if (http_error == nullptr) return response_to(refusal_for(error, RefusalCode::unavailable));
  Refusal refusal(code_for(http_error->status()), error.what());
  refusal.retry_after_seconds = http_error->retry_after_seconds();
  return response_to(refusal);
}

}  // namespace lullwork
