#include "Tune.h"

#include "CommandLine.h"
#include "tile/Driver/Bindings.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace tile {
namespace {
/// One `--tune`: the values to try, each as it was written.
struct Search {
  StringRef name;
  std::vector<StringRef> values;
};
} // namespace

/// Makes one choice of a search, and spells it for a command line.
static Expected<std::string> setChoice(StringRef name, StringRef value,
                                       Arguments &arguments,
                                       CompileOptions &options) {
  std::string flag = name.str();
  replace(flag, '_', '-');
  if (flag == "num-warps" || flag == "num-stages") {
    if (Error error = setOption(options, flag, value))
      return error;
    if (Error error = checkOptions(options))
      return error;
    return ("--" + flag + " " + value).str();
  }
  Expected<Constant> constant = parseConstant(value);
  if (!constant)
    return constant.takeError();
  if (Error error = arguments.set(name, std::move(*constant)))
    return error;
  std::string word = (name + "=" + value).str();
  if (all_of(word, [](char c) {
        return isAlnum(c) || StringRef("_=.+-").contains(c);
      }))
    return word;
  return "'" + join(split(word, '\''), "'\\''") + "'";
}

static Expected<std::vector<Search>> parseSearches(ArrayRef<std::string> tunes,
                                                   const Arguments &arguments) {
  std::vector<Search> searches;
  for (const std::string &text : tunes) {
    auto parts = splitAssignment(text, "--tune NAME=V1,V2...");
    if (!parts)
      return parts.takeError();
    auto [name, list] = *parts;
    if (arguments.isSet(name) ||
        any_of(searches, [&](const Search &s) { return s.name == name; }))
      return fail("--tune " + text + ": '" + name + "' is given twice");
    if (list.trim().empty())
      return fail("--tune " + text + ": there are no values to try");
    searches.push_back({name, splitList(list)});
  }
  return searches;
}

Error tune(ArrayRef<std::string> tunes, Arguments &arguments,
           CompileOptions &options, const Device &device,
           function_ref<Expected<double>()> measure) {
  Expected<std::vector<Search>> searches = parseSearches(tunes, arguments);
  if (!searches)
    return searches.takeError();
  constexpr uint64_t kMaxTrials = 100'000;
  uint64_t trials = 1;
  for (const auto &[name, values] : *searches) {
    trials = SaturatingMultiply<uint64_t>(trials, values.size());
    for (StringRef value : values)
      if (Error error = setChoice(name, value, arguments, options).takeError())
        return within("--tune " + name, std::move(error));
  }
  if (trials > kMaxTrials)
    return fail("--tune makes more than " + Twine(kMaxTrials) +
                " combinations; try fewer values");
  auto choose = [&](uint64_t trial) {
    std::vector<std::string> words;
    for (const auto &[name, values] : *searches) {
      words.push_back(cantFail(
          setChoice(name, values[trial % values.size()], arguments, options)));
      trial /= values.size();
    }
    return join(words, " ");
  };

  std::optional<std::pair<double, uint64_t>> best;
  std::optional<Failure> firstFailure;
  std::string table;
  for (uint64_t trial = 0; trial < trials; ++trial) {
    std::string words = choose(trial);
    showProgress("tuning: " + Twine(trial + 1) + " of " + Twine(trials));
    Expected<double> cost = measure();
    showProgress("");
    if (cost) {
      table += words + ": " + device.describe(*cost) + "\n";
      if (!best || *cost < best->first)
        best = {*cost, trial};
      continue;
    }
    // Values that do not compile or fit are expected in a search; a fault is
    // not.
    Failure failure = takeFailure(within(words, cost.takeError()));
    if (failure.kind != ErrorKind::Compile &&
        failure.kind != ErrorKind::OutOfResources)
      return make_error<Failure>(failure);
    table += words + ": skipped: " + getLine(failure.text, 1).str() + "\n";
    firstFailure = firstFailure.value_or(failure);
  }
  if (!best)
    return make_error<Failure>(*firstFailure);
  outs() << table << "best: " << choose(best->second) << '\n';
  return Error::success();
}

} // namespace tile
