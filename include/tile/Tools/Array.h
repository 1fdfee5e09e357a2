// The arrays that tile-run passes to kernels: made up, read, saved and printed.

#ifndef TILE_TOOLS_ARRAY_H
#define TILE_TOOLS_ARRAY_H

#include "tile/Frontend/Constant.h"
#include "tile/Runtime/Facts.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/MemoryBuffer.h"

namespace tile {

/// Row-major and little-endian.
struct Array {
  DType type = DType::U8;
  /// What a `.npy` file calls the elements. NumPy lacks some types, and holds
  /// their bits as integers.
  DType savedType = DType::U8;
  std::vector<int64_t> shape;
  std::unique_ptr<llvm::WritableMemoryBuffer> data;

  static llvm::Expected<Array> zeros(DType type, std::vector<int64_t> shape);

  uint64_t bytes() const { return data->getBufferSize(); }
  uint64_t size() const { return bytes() / info(type).bytes; }
  char *at(uint64_t index) const {
    return data->getBufferStart() + index * info(type).bytes;
  }
};

/// The bits of a number as a `type`; nothing if that type cannot hold it.
std::optional<Argument> encode(const Constant &number, DType type);

/// Whether `text` names one of generate()'s kinds.
bool isGenerator(llvm::StringRef text);
/// Makes what `KIND:DTYPE:SHAPE...` describes, such as `randint:i32:4x8:0:10`.
llvm::Expected<Array> generate(llvm::StringRef text, uint64_t seed);

/// Prints rows of aligned numbers, and only the edges of a large array.
void print(const Array &array, llvm::raw_ostream &os);

/// Reads the contents of a `.npy` file. `as` is the type that its elements'
/// bits have, where that is not the type that the file names.
llvm::Expected<Array> readNpy(llvm::StringRef contents,
                              std::optional<DType> as = std::nullopt);
void writeNpy(const Array &array, llvm::raw_ostream &os);

} // namespace tile

#endif // TILE_TOOLS_ARRAY_H
