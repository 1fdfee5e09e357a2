// Whatever the reader accepts must read back the same once it is saved.

#include "tile/Tools/Array.h"

using namespace llvm;
using namespace tile;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  StringRef contents(reinterpret_cast<const char *>(data), size);
  for (auto type : {std::optional<DType>(), std::optional(DType::BF16)}) {
    std::optional<Array> array = expectedToOptional(readNpy(contents, type));
    if (!array)
      continue;
    std::string saved;
    raw_string_ostream os(saved);
    writeNpy(*array, os);
    std::optional<Array> again = expectedToOptional(readNpy(saved, type));
    if (!again || again->type != array->type || again->shape != array->shape ||
        again->data->getBuffer().size() != array->bytes() ||
        std::memcmp(again->at(0), array->at(0), array->bytes()) != 0)
      std::abort();
    print(*array, nulls());
  }
  return 0;
}
