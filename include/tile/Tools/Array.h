// The arrays that tile-run passes to kernels: read, saved and printed.

#ifndef TILE_TOOLS_ARRAY_H
#define TILE_TOOLS_ARRAY_H

#include "tile/Runtime/Argument.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

#include <vector>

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
  /// UINT64_MAX if that overflows.
  static uint64_t countBytes(DType type, llvm::ArrayRef<int64_t> shape);

  uint64_t bytes() const { return data->getBufferSize(); }
  uint64_t size() const { return bytes() / info(type).bytes; }
  char *at(uint64_t index) const {
    return data->getBufferStart() + index * info(type).bytes;
  }
};

/// Prints rows of aligned numbers, and only the edges of a large array.
void print(const Array &array, llvm::raw_ostream &os);

/// Reads the contents of a `.npy` file. `as` is the type that its elements'
/// bits have, where that is not the type that the file names.
llvm::Expected<Array> readNpy(llvm::StringRef contents,
                              std::optional<DType> as = std::nullopt);
void writeNpy(const Array &array, llvm::raw_ostream &os);

} // namespace tile

#endif // TILE_TOOLS_ARRAY_H
