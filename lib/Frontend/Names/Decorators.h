// What decorators and annotations say about a function.

#ifndef TILE_LIB_FRONTEND_NAMES_DECORATORS_H
#define TILE_LIB_FRONTEND_NAMES_DECORATORS_H

#include "Session.h"

namespace tile::frontend {

/// The decorators, with or without arguments, that are the builtin `name`.
SmallVector<const Node *>
findDecorators(Session &session, const Function &function, StringRef name);
/// The first of them, or null.
const Node *findDecorator(Session &session, const Function &function,
                          StringRef name);
/// A decorator's argument by its name or else its place, or null.
const Node *findArgument(const Node *decorator, StringRef name,
                         std::optional<size_t> place = std::nullopt);

bool isKernel(Session &session, const Function &function);

/// Whether an annotation in the function, which may be null, means `const`.
bool meansConstant(Session &session, const Function &function,
                   const Node *annotation);

/// Does the work of Program::applyHeuristics.
Error applyHeuristics(Session &session, const Function &function,
                      std::map<std::string, Binding> &known);

Expected<KernelDeclaration> declareKernel(Session &session, StringRef name,
                                          const Function &function);

} // namespace tile::frontend

#endif // TILE_LIB_FRONTEND_NAMES_DECORATORS_H
