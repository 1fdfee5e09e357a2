#include "CommandLine.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <malloc.h>

using namespace llvm;

namespace tile {

cl::OptionCategory &getFlagCategory() {
  static cl::OptionCategory category("Options");
  return category;
}

Expected<uint64_t> getNumber(const Flag &flag, uint64_t otherwise,
                             uint64_t limit) {
  uint64_t value = otherwise;
  if (flag.isGiven() &&
      (StringRef(flag).getAsInteger(10, value) || value > limit))
    return fail("--" + flag.ArgStr + " takes a whole number up to " +
                Twine(limit) + ", not '" + flag + "'");
  return value;
}

Expected<size_t> getChoice(const Flag &flag, ArrayRef<StringRef> choices) {
  const auto *choice =
      flag.isGiven() ? find(choices, flag.getValue()) : choices.begin();
  if (choice == choices.end())
    return fail("--" + flag.ArgStr + " takes " +
                join(choices.drop_back(), ", ") + " or " + choices.back() +
                ", not '" + flag + "'");
  return choice - choices.begin();
}

Expected<std::pair<StringRef, StringRef>> splitAssignment(StringRef text,
                                                          StringRef usage) {
  auto [name, value] = text.split('=');
  if (name.empty() || value.empty())
    return fail("'" + text + "' is incomplete; write " + usage);
  return std::pair(name, value);
}

Error within(const Twine &place, Error error) {
  Failure failure = takeFailure(std::move(error));
  if (!failure.hasPlace)
    failure.text = (place + ": " + failure.text).str();
  return make_error<Failure>(std::move(failure));
}

Expected<CompileOptions> CompileFlags::getOptions() const {
  std::vector<std::pair<StringRef, StringRef>> given;
  for (const Flag &flag : {std::cref(kernel), std::cref(numWarps),
                           std::cref(numStages), std::cref(entries)})
    if (flag.isGiven())
      given.emplace_back(flag.ArgStr, flag.getValue());
  for (const Flags &flag :
       {std::cref(defines), std::cref(includeDirs), std::cref(archs)})
    for (const std::string &value : flag)
      given.emplace_back(flag.ArgStr, value);
  CompileOptions options;
  for (auto [name, value] : given)
    if (Error error = setOption(options, name, value))
      return error;
  options.checked = checked;
  options.noFma = noFma;
  options.remarks = remarks;
  options.verifyEach = std::getenv("TILE_VERIFY") != nullptr;
  if (Error error = checkOptions(options))
    return error;
  return options;
}

static Error cannotWrite(StringRef path, std::error_code code) {
  if (!code)
    return Error::success();
  return fail("cannot write " + (path == "-" ? "the output" : path) + ": " +
              code.message());
}

static Error finish(raw_fd_ostream &os, StringRef path) {
  os.flush();
  std::error_code code = os.error();
  os.clear_error();
  return cannotWrite(path, code);
}

static Error writeInPlace(const Output &output) {
  if (output.path == "-") {
    output.write(outs());
    return finish(outs(), output.path);
  }
  std::error_code code;
  raw_fd_ostream os(output.path, code);
  if (code)
    return cannotWrite(output.path, code);
  output.write(os);
  return finish(os, output.path);
}

Error writeOutputs(ArrayRef<Output> outputs) {
  std::vector<std::pair<sys::fs::TempFile, std::string>> drafts;
  scope_exit discard([&] {
    for (auto &draft : drafts)
      consumeError(draft.first.discard());
  });
  std::vector<const Output *> streams;
  for (const Output &output : outputs) {
    // A device or a pipe must be written to, and not replaced.
    StringRef path = output.path;
    if (path == "-" || path.starts_with("/dev/std") ||
        (sys::fs::exists(path) && !sys::fs::is_regular_file(path))) {
      streams.push_back(&output);
      continue;
    }
    SmallString<256> target;
    if (sys::fs::real_path(path, target))
      target = path;
    SmallString<256> model = sys::path::parent_path(target);
    sys::path::append(model, ".tilec-%%%%%%%%");
    Expected<sys::fs::TempFile> draft = sys::fs::TempFile::create(model);
    if (!draft)
      return cannotWrite(path, errorToErrorCode(draft.takeError()));
    raw_fd_ostream os(draft->FD, /*shouldClose=*/false);
    drafts.emplace_back(std::move(*draft), target.str());
    output.write(os);
    if (Error error = finish(os, path))
      return error;
  }
  for (const Output *stream : streams)
    if (Error error = writeInPlace(*stream))
      return error;
  for (auto &[draft, target] : drafts)
    if (Error error = draft.keep(target))
      return cannotWrite(target, errorToErrorCode(std::move(error)));
  return Error::success();
}

/// Restates the first of the option parser's complaints.
static Error explainBadFlag(StringRef complaints, StringRef tool) {
  auto quoted = [&](StringRef after) {
    return complaints.split(after).second.split('\'').first;
  };
  StringRef unknown = quoted("Unknown command line argument '");
  StringRef near = quoted("Did you mean '");
  if (unknown.empty())
    return fail("the command line is wrong; see " + tool + " --help");
  const cl::Option *option =
      cl::getRegisteredOptions().lookup(near.ltrim('-').split('=').first);
  bool isClose = option && unknown.edit_distance(near) <= 2;
  return fail(
      "unknown flag '" + unknown + "'; " +
      (isClose ? "did you mean '" + near + "'?" : "see " + tool + " --help"));
}

int runTool(int argc, char **argv, StringRef name, StringRef usage,
            StringRef overview,
            function_ref<Error(ArrayRef<std::string>)> tool) {
#ifdef M_TOP_PAD
  // A short process is better off with heaps that grow in large steps.
  mallopt(M_TOP_PAD, 16 << 20);
#endif
  Flags arguments("", "", usage, cl::Positional);
  for (auto &[flag, option] : cl::getRegisteredOptions())
    if (option->getOptionHiddenFlag() == cl::NotHidden &&
        !is_contained(option->Categories, &getFlagCategory()))
      option->setHiddenFlag(cl::Hidden);
  cl::SetVersionPrinter(
      [](raw_ostream &os) { os << "tilec " << getBuildId() << '\n'; });

  auto run = [&]() -> Error {
    std::string complaints;
    raw_string_ostream os(complaints);
    if (!cl::ParseCommandLineOptions(argc, argv, overview, &os))
      return explainBadFlag(complaints, name);
    if (Error error = tool(arguments))
      return error;
    return finish(outs(), "-");
  };
  Error error = run();
  if (!error)
    return 0;
  Failure failure = takeFailure(std::move(error));
  consumeError(finish(outs(), "-"));
  if (!failure.text.empty())
    errs() << (failure.hasPlace ? "" : name + ": error: ") << failure.text
           << '\n';
  return 1;
}

} // namespace tile
