#include "Generators.h"

#include "tile/Driver/Bindings.h"

#include "llvm/ADT/StringExtras.h"

#include <cmath>
#include <numbers>
#include <random>

using namespace llvm;

namespace tile {

namespace {
struct Generator {
  StringLiteral name;
  /// The values that follow the shape.
  StringLiteral operands;
  Constant (*make)(uint64_t index, ArrayRef<Constant> operands,
                   std::mt19937_64 &random);
};
} // namespace

// The standard's distributions differ between libraries; its engines do not.
static double uniform(std::mt19937_64 &random) {
  return std::ldexp(static_cast<double>(random() >> 11), -53);
}

static constexpr std::array<Generator, 7> kGenerators = {{
    {"zeros", "", [](auto, auto, auto &) { return Constant(Integer{0}); }},
    {"ones", "", [](auto, auto, auto &) { return Constant(Integer{1}); }},
    {"full", ":VALUE", [](auto, auto operands, auto &) { return operands[0]; }},
    {"arange", "",
     [](auto index, auto, auto &) { return Constant(Integer{index}); }},
    {"rand", "",
     [](auto, auto, auto &random) { return Constant(uniform(random)); }},
    {"randn", "",
     [](auto, auto, auto &random) {
       double radius = std::sqrt(-2 * std::log(1 - uniform(random)));
       return Constant(radius *
                       std::cos(2 * std::numbers::pi * uniform(random)));
     }},
    {"randint", ":LOW:HIGH",
     [](uint64_t, ArrayRef<Constant> operands, std::mt19937_64 &random) {
       Integer low = *operands[0].as<Integer>();
       return Constant(low + random() % (*operands[1].as<Integer>() - low));
     }},
}};

static const Generator *findGenerator(StringRef text) {
  const auto *found = find_if(kGenerators, [&](const Generator &generator) {
    return generator.name == text.split(':').first;
  });
  return found == kGenerators.end() ? nullptr : found;
}

bool isGenerator(StringRef text) { return findGenerator(text) != nullptr; }

static bool isRangeOf(ArrayRef<Constant> bounds, DType type) {
  const auto *low = bounds[0].as<Integer>(), *high = bounds[1].as<Integer>();
  if (info(type).kind == DTypeInfo::Float)
    type = DType::I64;
  return low && high && *low < *high && encode(*low, type) &&
         encode(*high - 1, type);
}

Expected<Array> generate(StringRef text, uint64_t seed) {
  const Generator &generator = *findGenerator(text);
  SmallVector<StringRef> fields;
  text.split(fields, ':');
  auto misspelt = [&] {
    return fail("write " + generator.name + ":DTYPE:SHAPE" +
                generator.operands +
                ", with a dtype such as f32 and a shape such as 16x16");
  };
  std::optional<DType> type = fields.size() == 3 + generator.operands.count(':')
                                  ? parseDTypeSpelling(fields[1])
                                  : std::nullopt;
  auto shape = type ? parseShape(fields[2], 'x') : std::nullopt;
  if (!shape)
    return misspelt();
  std::vector<Constant> operands;
  for (StringRef field : drop_begin(fields, 3))
    if (Error error = parseConstant(field).moveInto(operands.emplace_back()))
      return error;
  if (generator.name == "randint" && !isRangeOf(operands, *type))
    return fail("LOW must be below HIGH, and both integers within " +
                fields[1]);

  Expected<Array> array = Array::zeros(*type, std::move(*shape));
  if (!array || generator.name == "zeros")
    return array;
  std::mt19937_64 random(seed);
  for (uint64_t index = 0, size = array->size(); index < size; ++index) {
    Constant value = generator.make(index, operands, random);
    std::optional<Argument> bits = encode(value, *type);
    if (!bits)
      return fail(fields[1] + " cannot hold " + toString(value));
    std::memcpy(array->at(index), &*bits, info(*type).bytes);
  }
  return array;
}

} // namespace tile
