#include "Decorators.h"

#include "../Builtins/Builtin.h"

namespace tile::frontend {

Expected<Value> evaluateBeside(Sources &sources, const Function &function,
                               const Node &expression) {
  return evaluateConstant(sources, *function.file, *function.globals,
                          expression);
}

SmallVector<const Node *>
findDecorators(Sources &sources, const Function &function, StringRef name) {
  return llvm::filter_to_vector(
      function.decorators, [&](const Node *decorator) {
        const Node &callee =
            decorator->kind == Node::Call ? (*decorator)[0] : *decorator;
        // Most functions of a file are the host's, so this must be cheap and
        // should read no other file.
        std::optional<Value> value;
        if (callee.kind == Node::Name)
          value = function.globals->lookup(callee.text, callee.begin);
        else if (callee.text == name)
          value = orNothing(evaluateBeside(sources, function, callee));
        if (!value && callee.kind == Node::Name)
          return callee.text == name;
        return value && isBuiltin(*value, name);
      });
}

const Node *findDecorator(Sources &sources, const Function &function,
                          StringRef name) {
  SmallVector<const Node *> found = findDecorators(sources, function, name);
  return found.empty() ? nullptr : found[0];
}

const Node *findArgument(const Node *decorator, StringRef name,
                         std::optional<size_t> place) {
  if (!decorator || decorator->kind != Node::Call)
    return nullptr;
  for (auto [index, argument] :
       llvm::enumerate(decorator->children.drop_front()))
    if (argument->kind == Node::Keyword ? argument->text == name
                                        : place == index)
      return argument->kind == Node::Keyword ? argument->children[0] : argument;
  return nullptr;
}

bool isKernel(Sources &sources, const Function &function) {
  return findDecorator(sources, function, "kernel") ||
         findDecorator(sources, function, "jit");
}

bool meansConstant(Sources &sources, const Function &function,
                   const Node *annotation) {
  if (!annotation)
    return false;
  StringRef text = function.file->textOf(*annotation);
  if (text.contains("constexpr") ||
      (annotation->kind == Node::String && text.contains("const") &&
       !text.contains("tl.const")))
    return true;
  std::optional<Value> value =
      orNothing(evaluateBeside(sources, function, *annotation));
  return value &&
         (isBuiltin(*value, "const") || isBuiltin(*value, "constexpr"));
}

} // namespace tile::frontend
