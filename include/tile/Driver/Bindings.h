// How values and type names from a command line become a kernel's bindings.

#ifndef TILE_DRIVER_BINDINGS_H
#define TILE_DRIVER_BINDINGS_H

#include "tile/Driver/Compile.h"

namespace tile {

struct BoundParameters {
  std::vector<Binding> bindings;
  std::vector<Facts> facts;
};

/// Binds each parameter as the options' defines and signature say, or else its
/// heuristic, or else its declaration.
llvm::Expected<BoundParameters> bindParameters(Program &program,
                                               const KernelDeclaration &kernel,
                                               const CompileOptions &options);

/// Reads extents that `separator` parts, as in `16x16`.
std::optional<std::vector<int64_t>> parseShape(llvm::StringRef text,
                                               char separator);

/// The type that a number has as an argument, where no annotation says: bool,
/// f32, or the first of i32, i64 and u64 that holds it.
std::optional<DType> getArgumentType(const Constant &value);

/// The bits of a number as a `type`; nothing if that type cannot hold it.
std::optional<Argument> encode(const Constant &number, DType type);

/// Fails unless the parameter's annotation allows `type`.
llvm::Error checkType(const Parameter &parameter, ArgumentType type);

/// Splits a list at the commas outside brackets and quotes, and trims the
/// items.
std::vector<llvm::StringRef> splitList(llvm::StringRef list);

} // namespace tile

#endif // TILE_DRIVER_BINDINGS_H
