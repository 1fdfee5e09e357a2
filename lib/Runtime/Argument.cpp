#include "tile/Runtime/Argument.h"

#include "llvm/ADT/APFloat.h"

using namespace llvm;

namespace tile {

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

Argument encodeFloat(double value, DType type) {
  if (type == DType::F32)
    return bit_cast<uint32_t>(static_cast<float>(value));
  // As a cast in a kernel does.
  if (info(type).bytes == 1) {
    double largest = APFloat::getLargest(getSemantics(type)).convertToDouble();
    value = std::clamp(value, -largest, largest);
  }
  APFloat number(value);
  bool isInexact = false;
  number.convert(getSemantics(type), APFloat::rmNearestTiesToEven, &isInexact);
  return number.bitcastToAPInt().getZExtValue();
}

double decodeFloat(Argument bits, DType type) {
  return APFloat(getSemantics(type), APInt(8 * info(type).bytes, bits))
      .convertToDouble();
}

} // namespace tile
