//===- Module.cpp - Read a module's data and entries ----------------------===//

#include "KernelBuilder.h"

#include "llvm/ADT/STLExtras.h"

#include <cstring>

using namespace llvm;

namespace tile::sim {

constexpr uint64_t maxDataBytes = 1 << 28;

/// Places the `.global` and `.const` variables and writes their first values.
static Expected<ModuleAddresses> layOutData(const syntax::File &file,
                                            Module::Contents &contents) {
  ModuleAddresses addresses;
  for (const syntax::Variable &variable : file.variables) {
    bool isGlobal = variable.space == Space::Global;
    if (!isGlobal && variable.space != Space::Const)
      continue;
    auto fail = [&](const Twine &text) {
      return make_error<Fault>(
          contents.sourceMap.fault(variable.place, text.str()));
    };
    std::vector<uint8_t> &data =
        isGlobal ? contents.globalData : contents.constantData;
    uint64_t offset = alignTo(data.size(), variable.alignment);
    if (offset + variable.bytes > maxDataBytes)
      return fail("the module has more than 256 MB of variables");
    data.resize(offset + variable.bytes);
    addresses[variable.name] = offset + (isGlobal ? moduleDataAddress : 0);

    for (const syntax::Operand &element : variable.initializer) {
      std::optional<uint64_t> bits = element.literalBits(variable.type);
      if (auto named = addresses.find(element.name); named != addresses.end())
        bits = named->second + element.value;
      if (!bits)
        return fail("the first value of '" + variable.name +
                    "' must be made of numbers and earlier variables");
      std::memcpy(&data[offset], &*bits, variable.type.bytes());
      offset += variable.type.bytes();
    }
  }
  return addresses;
}

std::optional<uint64_t> syntax::Operand::literalBits(Type type) const {
  if (kind != Integer && kind != Single && kind != Double)
    return std::nullopt;
  const FloatFormat &written = kind == Single ? f32 : f64;
  bool converts = kind != Integer && type.format != &written &&
                  (type.format == &f32 || type.format == &f64);
  return converts ? type.format->encode(written.decode(value)) : value;
}

Expected<Module> Module::parse(StringRef ptx, StringRef name) {
  auto contents = std::make_shared<Contents>();
  contents->sourceMap.ptxName = name;
  Expected<syntax::File> file = syntax::parse(ptx, contents->sourceMap);
  if (!file)
    return file.takeError();
  contents->architecture = file->architecture;
  Expected<ModuleAddresses> addresses = layOutData(*file, *contents);
  if (!addresses)
    return addresses.takeError();

  for (const syntax::Function &function : file->functions) {
    if (!function.isEntry)
      continue;
    Expected<Kernel> kernel =
        KernelBuilder(*file, contents->sourceMap, *addresses).build(function);
    if (!kernel)
      return kernel.takeError();
    contents->kernels.push_back(std::move(*kernel));
  }
  return Module(std::move(contents));
}

} // namespace tile::sim
