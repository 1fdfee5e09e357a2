#include "Decorators.h"

#include "../Builtins/Builtin.h"
#include "../Values/Constants.h"

#include "llvm/ADT/StringSet.h"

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
        // Most functions of a file are the host's, so this must be cheap and
        // should read no other file.
        std::optional<Value> value;
        if (callee.kind == Node::Name)
          value = function.globals->lookup(callee.text, callee.begin);
        else if (callee.text == name)
          value = orNothing(evaluateBeside(session, function, callee));
        if (!value && callee.kind == Node::Name)
          return callee.text == name;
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

/// The dicts of the function's `heuristics`, in the order in which they run.
static SmallVector<const Node *> findHeuristics(Session &session,
                                                const Function &function) {
  SmallVector<const Node *> dicts;
  for (const Node *decorator : findDecorators(session, function, "heuristics"))
    if (const Node *dict = findArgument(decorator, "values", 0))
      dicts.push_back(dict);
  return dicts;
}

/// The dict that a heuristic is called with.
static Expected<Value>
heuristicArguments(const std::map<std::string, Binding> &known) {
  std::vector<Value> names, values;
  for (const auto &[name, binding] : known) {
    names.emplace_back(name);
    const auto *type = binding.as<ArgumentType>();
    if (const auto *constant = binding.as<Constant>())
      values.push_back(fromConstant(*constant));
    else if (type && type->isPointer)
      values.emplace_back(LibraryName{name + " (an array)"});
    else
      values.push_back(share(Unknown{"is known only at launch"}));
  }
  return makeTuple(std::move(values), Tuple::Dict, std::move(names));
}

Error applyHeuristics(Session &session, const Function &function,
                      std::map<std::string, Binding> &known) {
  Interpreter interpreter(session, nullptr, function);
  for (const Node *dict : findHeuristics(session, function)) {
    std::optional<Value> rules =
        orNothing(evaluateBeside(session, function, *dict));
    if (!rules || !rules->is<Tuple>())
      continue;
    for (auto [key, rule] :
         llvm::zip(rules->as<Tuple>()->keys, rules->as<Tuple>()->members)) {
      std::string name = toText(key);
      if (known.contains(name))
        continue;
      Expected<Value> value =
          interpreter.call(rule, {{TRY(heuristicArguments(known))}});
      if (value && !toConstant(*value))
        value = fail("it gives {}", describe(*value));
      if (!value)
        return locate(
            requireKnown(
                unknownFrom(value.takeError(),
                            "comes from a heuristic that only Python could run",
                            /*canBeDefined=*/true),
                name)
                .takeError(),
            *function.file, *dict);
      known.emplace(name, *toConstant(*value));
    }
  }
  return Error::success();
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

  llvm::StringSet<> computed;
  for (const Node *dict : findHeuristics(session, function))
    if (auto rules = orNothing(evaluateBeside(session, function, *dict));
        rules && rules->is<Tuple>())
      for (const Value &key : rules->as<Tuple>()->keys)
        computed.insert(toText(key));

  for (const Node *node : (*function.definition)[0].children) {
    if (node->text == "*")
      continue;
    Parameter &parameter = kernel.parameters.emplace_back();
    parameter.name = node->text;
    parameter.hasHeuristic = computed.contains(node->text);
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
