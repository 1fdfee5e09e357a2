// The fork into a producer and its consumers.

#include "Ring.h"
#include "Turns.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;

namespace tile {

static void lowerProducer(Thread &t, RolesOp roles) {
  t.lowerBlock(roles.getProducer().front());
  if (!t.isPaired)
    return;
  // The block must outlive the other block's last arrivals on its mbarriers.
  for (RingOp op : t.kernel.getOps<RingOp>()) {
    Ring ring(t, op);
    for (unsigned slot = 0; slot < op.getSlots(); ++slot) {
      ring.waitUntil(Ring::Empty);
      ring.movePast(Ring::Empty);
    }
  }
}

bool lowerRoles(Thread &t, Operation *op) {
  auto roles = dyn_cast<RolesOp>(op);
  if (!roles)
    return false;
  NVVM::FenceMbarrierInitOp::create(t);
  if (t.isPaired) {
    NVVM::ClusterArriveRelaxedOp::create(t, /*aligned=*/t.getUnitAttr());
    NVVM::ClusterWaitOp::create(t, /*aligned=*/t.getUnitAttr());
  } else {
    NVVM::Barrier0Op::create(t);
  }

  // All warps start with equal shares of the registers. Beside one consumer,
  // the shares leave room for a second block.
  unsigned groups = t.warps / kWarpgroupWarps,
           share = (groups > 1 ? 512 : 256) / (groups + 1) / 8 * 8;
  unsigned ofConsumer = getIntAttr(t.kernel, attr::kConsumerRegisters),
           ofProducer = share * (groups + 1) - ofConsumer * groups;
  if (ofConsumer)
    t.function->setAttr(NVVM::NVVMDialect::getMaxnregAttrName(),
                        t.getI32IntegerAttr(static_cast<int32_t>(share)));

  Block *after = t.newBlock(), *consumer = t.newBlock(),
        *producer = t.newBlock();
  LLVM::CondBrOp::create(t, t.compare(Compare::uge, t.warpId(), t.warps),
                         producer, consumer);
  t.setInsertionPointToEnd(producer);
  if (ofConsumer)
    NVVM::SetMaxRegisterOp::create(t, ofProducer,
                                   NVVM::SetMaxRegisterAction::decrease);
  t.when(t.compare(Compare::eq, t.warpId(), t.warps),
         [&] { t.when(t.elect(), [&] { lowerProducer(t, roles); }); });
  LLVM::BrOp::create(t, after);

  t.setInsertionPointToEnd(consumer);
  if (ofConsumer)
    NVVM::SetMaxRegisterOp::create(t, ofConsumer,
                                   NVVM::SetMaxRegisterAction::increase);
  lowerWithTurns(t, roles.getConsumer().front());
  if (contains(roles, llvm::IsaPred<ViewStoreOp>))
    NVVM::CpAsyncBulkWaitGroupOp::create(t, 0, /*read=*/t.getUnitAttr());
  LLVM::BrOp::create(t, after);
  t.setInsertionPointToEnd(after);
  return true;
}

} // namespace tile
