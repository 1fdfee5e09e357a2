// How the front end passes errors up. Code that does not know where it is in
// the source fails with text alone; the interpreter adds the place.

#ifndef TILE_LIB_FRONTEND_ERRORS_H
#define TILE_LIB_FRONTEND_ERRORS_H

#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"

namespace tile::frontend {

using llvm::ArrayRef;
using llvm::Error;
using llvm::Expected;
using llvm::SmallVector;
using llvm::StringRef;

/// An error whose text is `format` with each `{}` replaced by an argument.
template <typename... Args>
Error fail(const char *format, Args &&...args) {
  return llvm::createStringError(
      llvm::formatv(format, std::forward<Args>(args)...).str());
}

/// The result's value, or nothing if it is an error, which is dropped.
template <typename T>
std::optional<T> orNothing(Expected<T> result) {
  return llvm::expectedToOptional(std::move(result));
}

inline Error takeError(Error &result) { return std::move(result); }
inline void takeValue(Error &) {}
template <typename T>
Error takeError(Expected<T> &result) {
  return result.takeError();
}
template <typename T>
T takeValue(Expected<T> &result) {
  return std::move(*result);
}

/// Yields the value of an Expected, or returns its error from the caller.
#define TRY(...)                                                               \
  __extension__({                                                              \
    auto tried = (__VA_ARGS__);                                                \
    if (llvm::Error failure = takeError(tried))                                \
      return failure;                                                          \
    takeValue(tried);                                                          \
  })

} // namespace tile::frontend

#endif // TILE_LIB_FRONTEND_ERRORS_H
