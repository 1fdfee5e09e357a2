// Writes a launch description as C: what Runtime/GpuCode.cpp does, with no
// library.

#include "tile/Driver/CHeader.h"

#include "tile/Runtime/Kernel.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace tile {

/// The text of CHeaderSupport.h.
extern const char *const kCHeaderSupport;

/// Names that C, C++ or the headers that ours includes have taken.
static constexpr StringLiteral kTakenNames =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch "
    "char char8_t char16_t char32_t class co_await co_return co_yield compl "
    "concept const const_cast consteval constexpr constinit continue decltype "
    "default delete do double dynamic_cast else enum explicit export extern "
    "false float for friend goto if inline int long mutable namespace new "
    "noexcept not not_eq nullptr operator or or_eq private protected public "
    "register reinterpret_cast requires restrict return short signed sizeof "
    "static static_assert static_cast struct switch template this thread_local "
    "throw true try typedef typeid typename typeof union unsigned using "
    "virtual void volatile wchar_t while xor xor_eq "
    "main std linux unix NULL abort abs alloca calloc clock div exit free labs "
    "malloc qsort rand random realloc select srand system time";

/// Letters, digits and underscores stay, and other bytes are spelt out.
static std::string toIdentifier(StringRef name) {
  std::string result = name.empty() || !isAlpha(name.front()) ? "k" : "";
  for (char c : name)
    result += isAlnum(c)             ? std::string(1, c)
              : c == '_' || c == '.' ? "_"
                                     : "x" + toHex(StringRef(&c, 1));
  return result;
}

static std::string claim(std::string name, StringSet<> &taken) {
  while (!taken.insert(name).second)
    name += '_';
  return name;
}

static std::string getCType(const ParameterDescription &parameter) {
  const DTypeInfo &type = info(parameter.type);
  if (parameter.isPointer)
    return "CUdeviceptr";
  if (type.kind == DTypeInfo::Bool)
    return "bool";
  if (type.kind == DTypeInfo::Float && type.bytes >= 4)
    return type.bytes == 4 ? "float" : "double";
  return formatv("{0}int{1}_t", type.kind == DTypeInfo::Signed ? "" : "u",
                 8 * type.bytes);
}

namespace {

/// Writes the functions of one kernel.
class LauncherWriter {
public:
  LauncherWriter(const KernelDescription &kernel, raw_ostream &os) : os(os) {
    // With the last underscore, no keyword or macro is spelt the same.
    StringSet<> taken;
    for (const ParameterDescription &parameter : kernel.parameters) {
      names.push_back(claim(toIdentifier(parameter.name) + "_", taken));
      declarations += ",\n    " + getCType(parameter) + " " + names.back();
      if (parameter.isPointer || getCType(parameter).starts_with("uint"))
        declarations += formatv(" /* {0} */", info(parameter.type).name);
    }
  }

  void begin(StringRef name, StringRef program) {
    os << "\nstatic inline CUresult " << name << "(\n    CUstream stream, "
       << "int64_t x, int64_t y, int64_t z" << declarations << ") {\n"
       << "  unsigned grid[] = {(unsigned)x, (unsigned)y, (unsigned)z};\n"
          "  const tilec1_loaded *loaded;\n"
          "  TILEC1_TRY(tilec1_check_grid(x, y, z));\n"
          "  if (!x || !y || !z)\n    return CUDA_SUCCESS;\n"
       << "  TILEC1_TRY(tilec1_find(&" << program << ", &loaded));\n";
  }

  /// `firstEntry` is the place of the kernel's entries among the image's.
  void writeImage(const KernelDescription &kernel, unsigned arch,
                  size_t firstEntry) {
    os << "  if (loaded->image->arch == " << arch << ") {\n";
    writeSteps(kernel, getEntrySteps(kernel), "    ");
    for (const EntryDescription &entry : kernel.entries)
      writeEntry(entry, firstEntry++);
    os << "  }\n";
  }

  void end() { os << "  return CUDA_ERROR_NOT_SUPPORTED;\n}\n"; }

  void writeWithDeclaredGrid(const KernelDescription &kernel, StringRef name,
                             StringRef general) {
    os << "\nstatic inline CUresult " << name << "(\n    CUstream stream"
       << declarations << ") {\n";
    writeSteps(kernel, getGridSteps(kernel), "  ");
    os << "  return " << general << "(stream";
    for (size_t axis = 0; axis < 3; ++axis)
      os << ", "
         << (axis < kernel.grid.size() ? spell(kernel.grid[axis]) : "1");
    for (const std::string &parameter : names)
      os << ", " << parameter;
    os << ");\n}\n";
  }

private:
  static std::string spell(int64_t value) { return "s" + itostr(value); }

  std::string spell(const HostStep &step,
                    const KernelDescription &kernel) const {
    // By HostStep::Kind, from Add on. Unsigned arithmetic wraps.
    static constexpr std::array kForms = {
        "(int64_t)((uint64_t){0} + (uint64_t){1})",
        "(int64_t)((uint64_t){0} - (uint64_t){1})",
        "(int64_t)((uint64_t){0} * (uint64_t){1})",
        "tilec1_div({0}, {1})",
        "tilec1_rem({0}, {1})",
        "{0} < {1} ? {0} : {1}",
        "{0} < {1} ? {1} : {0}",
        "{0} & {1}",
        "{0} | {1}",
        "{0} ^ {1}",
        "(int64_t)((uint64_t){0} << ({1} & 63))",
        "{0} >> ({1} & 63)",
        "{0} < {1}",
        "{0} == {1}"};
    static_assert(kForms.size() == HostStep::Equal - HostStep::Add + 1);
    if (step.kind == HostStep::Constant)
      return step.a == INT64_MIN ? "INT64_MIN" : itostr(step.a);
    if (step.kind == HostStep::Grid)
      return {"xyz"[step.a]};
    if (step.kind == HostStep::Parameter)
      return formatv("(int{0}_t){1}", 8 * kernel.parameters[step.a].getBytes(),
                     names[step.a]);
    return formatv(kForms[step.kind - HostStep::Add], spell(step.a),
                   spell(step.b));
  }

  void writeSteps(const KernelDescription &kernel, ArrayRef<HostValue> steps,
                  StringRef indent) {
    for (HostValue step : steps)
      os << indent << "const int64_t " << spell(step) << " = "
         << spell(kernel.steps[step], kernel) << ";\n";
  }

  void writeMapArguments(const TensorMapDescription &map, size_t index) {
    auto writeArray = [&](StringRef name, ArrayRef<HostValue> values) {
      os << "      const cuuint64_t " << name << index << "[] = {";
      for (HostValue value : values)
        os << "(cuuint64_t)" << spell(value) << ", ";
      os << "0};\n";
    };
    os << "      CUtensorMap map" << index
       << " __attribute__((aligned(128)));\n";
    writeArray("extents", map.extents);
    writeArray("strides", map.strides);
    os << formatv("      const cuuint32_t box{0}[] = {{{1}};\n", index,
                  make_range(map.box.begin(), map.box.end()));
  }

  void writeEntry(const EntryDescription &entry, size_t index) {
    os << "    ";
    if (!entry.conditions.empty())
      os << "if ("
         << join(map_range(entry.conditions,
                           [](HostValue value) { return spell(value); }),
                 " && ")
         << ") ";
    os << "{\n";
    for (auto [i, map] : enumerate(entry.tensorMaps))
      writeMapArguments(map, i);
    os << "      void *parameters[] = {";
    for (const std::string &name : names)
      os << '&' << name << ", ";
    for (size_t i = 0; i < entry.tensorMaps.size(); ++i)
      os << "&map" << i << ", ";
    os << (entry.persistent ? "grid, grid + 1, grid + 2, " : "") << "NULL};\n";
    for (auto [i, map] : enumerate(entry.tensorMaps))
      os << formatv(
          "      TILEC1_TRY(tilec1_encode(\n          &map{0}, {1}, "
          "CU_TENSOR_MAP_DATA_TYPE_UINT{2}, {3},\n          extents{0}, "
          "strides{0}, box{0}, CU_TENSOR_MAP_SWIZZLE_{4}));\n",
          i, spell(map.base), 8 * map.elementBytes, map.box.size(),
          map.swizzleBytes ? utostr(map.swizzleBytes) + "B" : "NONE");
    os << "      return tilec1_launch(loaded, " << index
       << ", stream, grid, parameters);\n    }\n";
  }

  raw_ostream &os;
  std::vector<std::string> names;
  std::string declarations;
};

} // namespace

/// Compilers need not take long string literals, so the PTX is an array.
static void writeImageData(const Compilation &compilation, StringRef program,
                           raw_ostream &os) {
  constexpr size_t kBytesPerLine = 24;
  unsigned arch = compilation.description.arch;
  os << "\nstatic const unsigned char " << program << "_ptx" << arch
     << "[] = {";
  for (auto [i, c] : enumerate(compilation.text))
    os << (i % kBytesPerLine ? "" : "\n") << unsigned{uint8_t(c)} << ',';
  os << "0};\nstatic const tilec1_entry " << program << "_entries" << arch
     << "[] = {\n";
  for (const KernelDescription &kernel : compilation.description.kernels)
    for (const EntryDescription &entry : kernel.entries) {
      os << "    {\"";
      os.write_escaped(entry.name);
      os << formatv("\", {0}, {1}, {2}, {3}},\n", entry.threads,
                    entry.sharedBytes, entry.cluster, entry.persistent);
    }
  os << "};\n";
}

static size_t countEntries(ArrayRef<KernelDescription> kernels) {
  size_t count = 0;
  for (const KernelDescription &kernel : kernels)
    count += kernel.entries.size();
  return count;
}

static bool haveSameInterface(const KernelDescription &a,
                              const KernelDescription &b) {
  return a.name == b.name && a.parameters == b.parameters;
}

Expected<std::string> writeCHeader(ArrayRef<Compilation> compilations,
                                   StringRef prefix) {
  if (!prefix.empty() && toIdentifier(prefix) != prefix)
    return fail("the prefix '" + prefix + "' cannot start a name in C; use a " +
                "letter, then letters, digits and underscores");
  ArrayRef<KernelDescription> kernels = compilations[0].description.kernels;
  std::string identity = prefix.str();
  for (const Compilation &compilation : compilations) {
    if (!equal(kernels, compilation.description.kernels, haveSameInterface))
      return fail("the kernels' parameters differ between architectures; write "
                  "a header for each");
    identity += compilation.text;
  }
  std::string program = "tilec1_" + utohexstr(xxh3_64bits(identity), true);

  std::string text;
  raw_string_ostream os(text);
  os << "/* Generated by tile-opt. Link with -lcuda. The launchers are at the "
        "end. */\n\n"
     << kCHeaderSupport
     << formatv("\n#ifndef {0}_H\n#define {0}_H\n", StringRef(program).upper());
  for (const Compilation &compilation : compilations)
    writeImageData(compilation, program, os);
  os << "\nstatic const tilec1_image " << program << "_images[] = {\n";
  for (const Compilation &compilation : compilations)
    os << formatv("    {{{1}, {0}_ptx{1}, {0}_entries{1}, {2}},\n", program,
                  compilation.description.arch,
                  countEntries(compilation.description.kernels));
  os << formatv("};\nstatic tilec1_program {0} = {{\n    {0}_images, {1}, "
                "PTHREAD_MUTEX_INITIALIZER, NULL};\n",
                program, compilations.size());

  StringSet<> taken;
  for (StringRef name : split(kTakenNames, ' '))
    taken.insert(name);
  std::vector<std::string> names;
  for (const KernelDescription &kernel : kernels)
    names.push_back(claim(toIdentifier((prefix + kernel.name).str()), taken));
  for (auto [index, kernel, name] : enumerate(kernels, names)) {
    std::string general = claim(name + "_with_grid", taken);
    LauncherWriter writer(kernel, os);
    writer.begin(general, program);
    for (const Compilation &compilation : compilations) {
      ArrayRef<KernelDescription> all = compilation.description.kernels;
      writer.writeImage(all[index], compilation.description.arch,
                        countEntries(all.take_front(index)));
    }
    writer.end();
    if (!kernel.grid.empty())
      writer.writeWithDeclaredGrid(kernel, name, general);
  }
  os << "\n#endif\n";
  return text;
}

} // namespace tile
