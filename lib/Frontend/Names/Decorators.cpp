#include "Decorators.h"

#include "../Builtins/Builtin.h"
#include "../Values/Constants.h"

namespace tile::frontend {

static Expected<Value> evaluateBeside(Session &session,
                                      const Function &function,
                                      const Node &expression) {
  return evaluateConstant(session, *function.file, *function.globals,
                          expression);
}

SmallVector<const Node *>
findDecorators(Session &session, const Function &function, StringRef name) {
  return llvm::filter_to_vector(
      function.decorators, [&](const Node *decorator) {
        const Node &callee =
            decorator->kind == Node::Call ? (*decorator)[0] : *decorator;
        // Looking up a name that ends otherwise could read other files.
        if (callee.kind != Node::Name && callee.text != name)
          return false;
        std::optional<Value> value =
            orNothing(evaluateBeside(session, function, callee));
        return value && isBuiltin(*value, name);
      });
}

const Node *findDecorator(Session &session, const Function &function,
                          StringRef name) {
  SmallVector<const Node *> found = findDecorators(session, function, name);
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

bool isKernel(Session &session, const Function &function) {
  return findDecorator(session, function, "kernel") ||
         findDecorator(session, function, "jit");
}

bool meansConstant(Session &session, const Function &function,
                   const Node *annotation) {
  if (!annotation)
    return false;
  StringRef text = function.file->textOf(*annotation);
  if (text.contains("constexpr") ||
      (annotation->kind == Node::String && text.contains("const") &&
       !text.contains("tl.const")))
    return true;
  std::optional<Value> value =
      orNothing(evaluateBeside(session, function, *annotation));
  return value &&
         (isBuiltin(*value, "const") || isBuiltin(*value, "constexpr"));
}

static Error readAnnotation(Session &session, const Function &function,
                            const Node &annotation, Parameter &parameter) {
  parameter.annotation = function.file->textOf(annotation);
  parameter.isConstant = meansConstant(session, function, &annotation);
  if (parameter.isConstant)
    return Error::success();
  Expected<Value> value = evaluateBeside(session, function, annotation);
  if (!value) {
    // Triton's users annotate with anything, such as torch.Tensor.
    if (findDecorator(session, function, "kernel"))
      return value.takeError();
    llvm::consumeError(value.takeError());
    return Error::success();
  }
  if (const std::string *text = value->as<std::string>()) {
    StringRef name = *text;
    bool isPointer = name.consume_front("*");
    if (std::optional<DType> dtype = parseDTypeSpelling(name))
      parameter.type = {*dtype, isPointer};
  } else if (const Type *type = value->as<Type>()) {
    parameter.type = {type->element.dtype, type->element.isPointer};
  } else if (isBuiltin(*value, "int") || isBuiltin(*value, "float")) {
    parameter.type = {isBuiltin(*value, "int") ? DType::I32 : DType::F32};
  }
  parameter.isPointer =
      isBuiltin(*value, "ptr") || (parameter.type && parameter.type->isPointer);
  return Error::success();
}

/// The fields of the first configuration of an `autotune`, if they are known.
static std::optional<Value> firstConfiguration(Session &session,
                                               const Function &function) {
  const Node *configs =
      findArgument(findDecorator(session, function, "autotune"), "configs", 0);
  std::optional<Value> all =
      configs ? orNothing(evaluateBeside(session, function, *configs))
              : std::nullopt;
  std::optional<Value> first =
      all ? orNothing(subscriptConstant(*all, Integer(0))) : std::nullopt;
  return first && first->is<Tuple>() ? first : std::nullopt;
}

Expected<KernelDeclaration> declareKernel(Session &session, StringRef name,
                                          const Function &function) {
  const SourceFile &file = *function.file;
  KernelDeclaration kernel;
  kernel.name = name;
  kernel.place = file.message(function.definition->position, "");
  std::optional<Value> configuration = firstConfiguration(session, function);
  auto tuned = [&](StringRef key) {
    return configuration ? configuration->as<Tuple>()->find(key.str())
                         : nullptr;
  };

  for (const Node *node : (*function.definition)[0].children) {
    if (node->text == "*")
      continue;
    Parameter &parameter = kernel.parameters.emplace_back();
    parameter.name = node->text;
    parameter.place = file.message(node->position, "");
    if (const Node *annotation = node->children[0])
      TRY(readAnnotation(session, function, *annotation, parameter));
    if (const Value *value = tuned(node->text))
      parameter.defaultValue = toConstant(*value);
    else if (const Node *fallback = node->children[1])
      if (auto given = orNothing(evaluateBeside(session, function, *fallback)))
        parameter.defaultValue = toConstant(*given);
  }

  const Node *decorator = findDecorator(session, function, "kernel");
  static constexpr StringRef options[] = {"grid", "num_warps", "num_stages"};
  if (decorator && decorator->kind == Node::Call)
    for (const Node *argument : decorator->children.drop_front())
      if (argument->kind != Node::Keyword ||
          !llvm::is_contained(options, argument->text))
        return file.error(argument->position,
                          "@kernel takes grid=, num_warps= and num_stages=" +
                              suggest(argument->text, options));
  kernel.hasGrid = findArgument(decorator, "grid") != nullptr;
  for (auto [key, field] : {std::pair{"num_warps", &kernel.numWarps},
                            std::pair{"num_stages", &kernel.numStages}}) {
    const Node *given = findArgument(decorator, key);
    Value value = given        ? TRY(evaluateBeside(session, function, *given))
                  : tuned(key) ? *tuned(key)
                               : None();
    std::optional<Integer> count = value.asInteger();
    if (count && *count >= 0 && *count <= INT_MAX)
      *field = static_cast<int>(*count);
    else if (given)
      return file.error(
          given->position,
          llvm::formatv("{} must be a small constant integer, but is {}", key,
                        describe(value)));
  }
  return kernel;
}

} // namespace tile::frontend
