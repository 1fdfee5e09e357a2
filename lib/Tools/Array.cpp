#include "tile/Tools/Array.h"

#include "tile/Driver/Bindings.h"

#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/StringExtras.h"

#include <charconv>
#include <cmath>
#include <numbers>
#include <random>

using namespace llvm;

namespace tile {

Expected<Array> Array::zeros(DType type, std::vector<int64_t> shape) {
  uint64_t bytes = info(type).bytes;
  for (int64_t extent : shape)
    bytes = SaturatingMultiply<uint64_t>(bytes, extent);
  constexpr uint64_t kMaxBytes = uint64_t{1} << 38;
  auto data = bytes > kMaxBytes ? nullptr
                                : WritableMemoryBuffer::getNewMemBuffer(bytes);
  if (!data)
    return fail("there is not enough memory for an array of that shape");
  DType saved = type == DType::BF16                              ? DType::U16
                : type == DType::F8E4M3 || type == DType::F8E5M2 ? DType::U8
                                                                 : type;
  return Array{type, saved, std::move(shape), std::move(data)};
}

//===--- Numbers ----------------------------------------------------------===//

static const fltSemantics &getSemantics(DType type) {
  switch (type) {
  case DType::F8E4M3:
    return APFloat::Float8E4M3FN();
  case DType::F8E5M2:
    return APFloat::Float8E5M2();
  case DType::F16:
    return APFloat::IEEEhalf();
  case DType::BF16:
    return APFloat::BFloat();
  case DType::F32:
    return APFloat::IEEEsingle();
  default:
    return APFloat::IEEEdouble();
  }
}

static Argument encodeFloat(double value, DType type) {
  if (type == DType::F32)
    return bit_cast<uint32_t>(static_cast<float>(value));
  APFloat number(value);
  bool isInexact = false;
  number.convert(getSemantics(type), APFloat::rmNearestTiesToEven, &isInexact);
  return number.bitcastToAPInt().getZExtValue();
}

std::optional<Argument> encode(const Constant &number, DType type) {
  bool isFloat = info(type).kind == DTypeInfo::Float;
  if (const auto *real = number.as<double>())
    return isFloat ? std::optional(encodeFloat(*real, type)) : std::nullopt;
  if (!number.as<Integer>() && !number.as<bool>())
    return std::nullopt;
  Integer value =
      number.as<bool>() ? *number.as<bool>() : *number.as<Integer>();
  if (isFloat)
    return encodeFloat(static_cast<double>(value), type);
  if (fits(value, type))
    return static_cast<Argument>(value);
  return std::nullopt;
}

static std::string spell(const Array &array, uint64_t index) {
  const DTypeInfo &type = info(array.type);
  Argument bits = 0;
  std::memcpy(&bits, array.at(index), type.bytes);
  if (type.kind == DTypeInfo::Signed)
    return std::to_string(signExtend(bits, type.bytes));
  if (type.kind != DTypeInfo::Float)
    return std::to_string(bits);
  double value = APFloat(getSemantics(array.type), APInt(8 * type.bytes, bits))
                     .convertToDouble();
  // The fewest digits that tell this value from its neighbours.
  std::array<char, 32> text;
  for (int digits = 1;; ++digits) {
    int wholeDigits = std::abs(value) >= 1 && std::abs(value) < 1e9
                          ? static_cast<int>(std::log10(std::abs(value))) + 1
                          : 1;
    char *end =
        std::to_chars(text.begin(), text.end(), value,
                      std::chars_format::general, std::max(digits, wholeDigits))
            .ptr;
    double read = 0;
    std::from_chars(text.begin(), end, read);
    if (digits == 17 || encodeFloat(read, array.type) == bits)
      return {text.begin(), end};
  }
}

//===--- Generators -------------------------------------------------------===//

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
  return low && high && *low < *high && fits(*low, type) &&
         fits(*high - 1, type);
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
  if (!type)
    return misspelt();
  std::vector<int64_t> shape;
  for (StringRef extent : split(fields[2], 'x'))
    if (extent.getAsInteger(10, shape.emplace_back()) || shape.back() < 0)
      return misspelt();
  std::vector<Constant> operands;
  for (StringRef field : drop_begin(fields, 3))
    if (Error error = parseConstant(field).moveInto(operands.emplace_back()))
      return error;
  if (generator.name == "randint" && !isRangeOf(operands, *type))
    return fail("LOW must be below HIGH, and both integers within " +
                fields[1]);

  Expected<Array> array = Array::zeros(*type, std::move(shape));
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

//===--- Printing ---------------------------------------------------------===//

namespace {
using Row = std::vector<std::string>;
} // namespace

/// Lays out the part of an array whose first `axis` indices make `outer`.
static void layOut(const Array &array, size_t axis, uint64_t outer,
                   std::vector<Row> &rows) {
  constexpr int64_t kMaxElements = 4096, kEdge = 4;
  if (axis == array.shape.size())
    return rows.back().push_back(spell(array, outer));
  int64_t extent = array.shape[axis];
  // Rows end in one line break, and anything larger in two.
  size_t breaks = std::min<size_t>(array.shape.size() - 1 - axis, 2);
  for (int64_t i = 0; i < extent; ++i) {
    if (i > 0)
      rows.resize(rows.size() + breaks);
    if (array.size() > kMaxElements && i == kEdge && extent > 2 * kEdge) {
      rows.back().emplace_back("...");
      i = extent - kEdge - 1;
    } else {
      layOut(array, axis + 1, outer * extent + i, rows);
    }
  }
}

void print(const Array &array, raw_ostream &os) {
  if (array.size() == 0)
    return;
  std::vector<Row> rows(1);
  layOut(array, 0, 0, rows);
  size_t width = 0;
  for (const Row &row : rows)
    for (const std::string &cell : row)
      width = std::max(width, cell.size());
  for (const Row &row : rows) {
    ListSeparator space(" ");
    for (const std::string &cell : row)
      (os << space).indent(width - cell.size()) << cell;
    os << '\n';
  }
}

} // namespace tile
