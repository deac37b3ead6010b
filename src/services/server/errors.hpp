// An error with an HTTP status of its own. An InputError is 400, and any other error 500.
#pragma once

#include "base/errors.hpp"

namespace weft::server {

class HttpError : public Error {
 public:
  HttpError(int code, const std::string& message) : Error(message), status(code) {}
  int status;
};

template <class... Args>
[[noreturn]] void reject(int status, fmt::format_string<Args...> message, Args&&... args) {
  throw HttpError(status, fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace weft::server
