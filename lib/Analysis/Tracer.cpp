// Runs a model without data, keeping track of which values share which buffers.
#include "Layout.h"

#include "tcad/Analysis/Liveness.h"

#include "llvm/Support/SaveAndRestore.h"

namespace tcad {
namespace {

constexpr size_t maxSteps = 2'000'000;
constexpr size_t maxDistinctPasses = 64;

/// A value during the run. Each one holds a reference to its buffers.
struct Slot {
  /// None for a weight; several for the copies of a horizontal repeat.
  SmallVector<size_t, 1> buffers;
  Layout layout;
  /// It follows from a loss, so inference never computes it.
  bool isObjective = false;
};
using Slots = SmallVector<Slot, 2>;

/// All about a repeat's carried values that can change the memory of its next pass.
struct PassState {
  struct Held {
    /// The buffer, if something outside the repeat holds it too; else its place among these.
    size_t identity;
    bool isShared;
    Expr bytes;
    bool operator==(const Held &) const = default;
  };
  std::vector<std::tuple<std::vector<Held>, Layout, bool>> values;
  bool operator==(const PassState &) const = default;
};

class Tracer {
public:
  Tracer(const ModelView &view, const OperatingPoint &point, const RunContext &context)
      : view(view), point(point), context(context) {
    this->context.known = &point.design;
  }

  Trace run() {
    mlir::Block &body = view.model()->getRegion(0).front();
    trace.steps.push_back({ModelView::root});
    Slots arguments;
    for (mlir::Value argument : body.getArguments())
      arguments.push_back(hold(allocate(argument, ModelView::root)));
    for (const Slot &output : runBlock(body, std::move(arguments)))
      llvm::append_range(heldToEnd, output.buffers);
    for (size_t buffer : heldToEnd)
      trace.buffers[buffer].lastStep = now();
    return std::move(trace);
  }

private:
  struct Live {
    Slot slot;
    size_t usesLeft;
  };

  size_t now() const { return trace.steps.size() - 1; }

  Slot retain(const Slot &slot) {
    for (size_t buffer : slot.buffers)
      ++references[buffer];
    return slot;
  }

  void release(const Slot &slot) {
    for (size_t buffer : slot.buffers)
      --references[buffer];
  }

  /// Gives the slot's reference to `value`.
  void define(mlir::Value value, Slot slot) {
    if (value.use_empty())
      release(slot);
    else
      live[value] = {std::move(slot), value.getNumUses()};
  }

  const Slot &slotOf(mlir::Value value) const {
    static const Slot weight;
    auto found = live.find(value);
    return found == live.end() ? weight : found->second.slot;
  }

  void consume(mlir::ValueRange values) {
    for (mlir::Value value : values)
      if (auto found = live.find(value); found != live.end() && --found->second.usesLeft == 0) {
        release(found->second.slot);
        live.erase(found);
      }
  }

  /// Consumes `values`, and returns slots with references of their own.
  Slots take(mlir::ValueRange values) {
    Slots slots(llvm::map_range(values, [&](mlir::Value value) { return retain(slotOf(value)); }));
    consume(values);
    return slots;
  }

  void giveUp(mlir::Operation *op, const std::string &reason = "") {
    if (!doubted.insert(op).second)
      return;
    Unresolved entry = view.explain(op, "activations");
    if (!reason.empty())
      entry = {entry.node, entry.metric, reason, entry.node};
    trace.unresolved.push_back(entry);
  }

  std::optional<Expr> bytesOf(const Tensor &tensor) const {
    std::optional<Expr> bytes = point.bytesOf(tensor);
    return bytes ? std::optional(bytes->substitute(point.design) * copies) : std::nullopt;
  }

  std::optional<Expr> bytesOf(mlir::Value value) {
    auto [entry, isNew] = bytesByType.try_emplace(value.getType());
    if (isNew) {
      llvm::SaveAndRestore single(copies, Expr(1));
      entry->second = bytesOf(tensorOf(value.getType()));
    }
    return entry->second ? std::optional(*entry->second * copies) : std::nullopt;
  }

  size_t addBuffer(const Expr &bytes, NodeId node, mlir::Value value) {
    trace.buffers.push_back({bytes, now(), now(), node, value});
    references.push_back(0);
    return references.size() - 1;
  }

  Slot allocate(mlir::Value value, NodeId node) {
    return retain({{addBuffer(bytesOf(value).value_or(0), node, value)}});
  }

  Slot hold(const Slot &slot) {
    trace.buffers[slot.buffers[0]].firstStep = 0;
    heldToEnd.push_back(slot.buffers[0]);
    return retain(slot);
  }

  Slots runBlock(mlir::Block &block, Slots arguments) {
    for (auto [argument, slot] : llvm::zip(block.getArguments(), arguments))
      define(argument, std::move(slot));
    // The operands of a step are released together, when the next begins.
    SmallVector<mlir::Value> read;
    for (mlir::Operation &op : block) {
      if (llvm::isa<WeightOpInterface>(op))
        continue;
      bool isAlongside = !read.empty() && op.hasAttr(alongsideAttrName);
      if (!isAlongside)
        consume(std::exchange(read, {}));
      if (op.hasTrait<mlir::OpTrait::IsTerminator>())
        return take(op.getOperands());
      if (auto container = llvm::dyn_cast<ContainerOpInterface>(op)) {
        for (auto [result, slot] : llvm::zip(op.getResults(), runContainer(container)))
          define(result, slot);
      } else if (view.nodeOf(&op) != ModelView::root) {
        runLayer(&op, isAlongside);
        llvm::append_range(read, op.getOperands());
      }
    }
    return {};
  }

  Storage storageOf(mlir::Operation *op) {
    auto interface = llvm::dyn_cast<StorageOpInterface>(op);
    if (!interface)
      return {llvm::isa<CostOpInterface>(op) ? Storage::Fresh : Storage::Unknown};
    Expected<Storage> storage = interface.getStorage(context);
    if (storage)
      return *storage;
    giveUp(op, llvm::toString(storage.takeError()));
    return {};
  }

  void runLayer(mlir::Operation *op, bool isAlongside) {
    Storage storage = storageOf(op);
    auto isObjective = [&](mlir::Value operand) { return slotOf(operand).isObjective; };
    if (storage.isLoss || llvm::any_of(op->getOperands(), isObjective)) {
      for (mlir::Value result : op->getResults())
        define(result, {{}, {}, /*isObjective=*/true});
      return;
    }
    NodeId node = view.nodeOf(op);
    if (!isAlongside)
      trace.steps.push_back({node});
    for (mlir::Value operand : op->getOperands())
      for (size_t buffer : slotOf(operand).buffers)
        trace.buffers[buffer].lastStep = now();
    bool isKnown = storage.kind != Storage::Unknown;
    for (const Tensor &temporary : storage.scratch) {
      std::optional<Expr> bytes = bytesOf(temporary);
      isKnown &= bytes.has_value();
      addBuffer(bytes.value_or(0), node, nullptr);
    }
    for (mlir::Value result : op->getResults()) {
      isKnown &= bytesOf(result).has_value();
      define(result, place(op, result, storage));
    }
    if (!isKnown)
      giveUp(op);
  }

  Slot place(mlir::Operation *op, mlir::Value result, const Storage &storage) {
    Layout layout;
    if (storage.axisOrder && op->getNumOperands() > 0)
      layout = slotOf(op->getOperand(0)).layout.reordered(*storage.axisOrder);
    bool shares = storage.kind == Storage::View;
    if (storage.kind == Storage::Overwrite)
      shares = canOverwrite(op->getOperand(storage.operands[0]), result);
    if (storage.kind == Storage::Reshape) {
      std::optional<Layout> reshaped = layoutAsView(op->getOperand(storage.operands[0]), result);
      shares = reshaped.has_value();
      layout = reshaped.value_or(Layout());
    }
    Slot slot = shares ? Slot() : allocate(result, view.nodeOf(op));
    slot.layout = std::move(layout);
    if (!shares)
      return storage.kind == Storage::Held ? hold(slot) : slot;
    for (unsigned operand : storage.operands)
      llvm::append_range(slot.buffers, slotOf(op->getOperand(operand)).buffers);
    llvm::sort(slot.buffers);
    slot.buffers.erase(llvm::unique(slot.buffers), slot.buffers.end());
    return retain(slot);
  }

  bool canOverwrite(mlir::Value operand, mlir::Value result) {
    auto found = live.find(operand);
    if (found == live.end() || found->second.usesLeft != 1 ||
        found->second.slot.buffers.size() != 1)
      return false;
    size_t buffer = found->second.slot.buffers[0];
    return references[buffer] == 1 && trace.buffers[buffer].bytes == bytesOf(result);
  }

  std::optional<Layout> layoutAsView(mlir::Value operand, mlir::Value result) const {
    const Layout &layout = slotOf(operand).layout;
    if (layout == Layout())
      return layout;
    auto shapeOf = [&](mlir::Value value) {
      Shape shape = tensorOf(value.getType()).shape.value_or(Shape());
      for (Expr &size : shape)
        size = size.substitute(point.design);
      return shape;
    };
    return layout.reshaped(shapeOf(operand), shapeOf(result));
  }

  Slots runContainer(ContainerOpInterface op) {
    Repetition repetition = op.getRepetition();
    Expr count = repetition.executed.substitute(point.design);
    Slots operands = take(op->getOperands());
    if (trace.steps.size() > maxSteps)
      giveUp(op, concatv("its repeats nest too deeply to follow in {0} steps", maxSteps));
    if (count.isZero() || trace.steps.size() > maxSteps) {
      llvm::for_each(llvm::drop_begin(operands, repetition.carried), [&](Slot &s) { release(s); });
      operands.truncate(repetition.carried);
      operands.resize(op->getNumResults());
      return operands;
    }
    if (!repetition.parallel)
      return runPasses(op, count, repetition.carried, std::move(operands));
    Slots results;
    {
      llvm::SaveAndRestore together(copies, copies * count);
      results = runBlock(op->getRegion(0).front(), std::move(operands));
    }
    if (op->getNumRegions() == 1)
      return results;
    for (Slot &result : results)
      result.layout = {};
    return runBlock(op->getRegion(1).front(), std::move(results));
  }

  PassState stateOf(ArrayRef<Slot> carried) const {
    SmallVector<size_t> all;
    for (const Slot &slot : carried)
      llvm::append_range(all, slot.buffers);
    PassState state;
    for (const Slot &slot : carried) {
      std::vector<PassState::Held> held;
      for (size_t buffer : slot.buffers) {
        bool isShared = references[buffer] > static_cast<size_t>(llvm::count(all, buffer));
        size_t place = llvm::find(all, buffer) - all.begin();
        held.push_back({isShared ? buffer : place, isShared, trace.buffers[buffer].bytes});
      }
      state.values.emplace_back(std::move(held), slot.layout, slot.isObjective);
    }
    return state;
  }

  /// Runs passes until one starts as an earlier one did. From there on they go round in a cycle,
  /// and whole rounds of it are skipped.
  Slots runPasses(mlir::Operation *op, const Expr &count, unsigned carried, Slots operands) {
    mlir::Block &body = op->getRegion(0).front();
    // An operand that every pass reads dies during the last one, so that one is always run.
    bool lastDiffers = operands.size() > carried || op->getNumResults() > carried;
    Rational left = count.constant().value_or(INT64_MAX);
    std::vector<PassState> seen;
    for (; left > 1; left += -1) {
      PassState state = stateOf(ArrayRef(operands).take_front(carried));
      if (auto period = static_cast<int64_t>(seen.end() - llvm::find(seen, state))) {
        int64_t kept = lastDiffers ? 1 : 0;
        left = Rational(mod((left - kept).numerator(), BigInt(period))) + kept;
        seen.clear();
        if (left <= 1)
          break;
      }
      if (seen.size() == maxDistinctPasses) {
        giveUp(op, concatv("its use of memory does not settle in {0} passes", maxDistinctPasses));
        break;
      }
      seen.push_back(std::move(state));
      llvm::for_each(llvm::drop_begin(operands, carried), [&](const Slot &s) { retain(s); });
      Slots results = runBlock(body, operands);
      llvm::for_each(llvm::drop_begin(results, carried), [&](const Slot &s) { release(s); });
      llvm::copy(ArrayRef(results).take_front(carried), operands.begin());
    }
    return left == 0 ? operands : runBlock(body, std::move(operands));
  }

  const ModelView &view;
  const OperatingPoint &point;
  RunContext context;
  Trace trace;
  std::vector<size_t> references;
  std::vector<size_t> heldToEnd;
  llvm::DenseMap<mlir::Value, Live> live;
  llvm::DenseMap<mlir::Type, std::optional<Expr>> bytesByType;
  llvm::DenseSet<mlir::Operation *> doubted;
  /// How many copies of the current op run in step.
  Expr copies = 1;
};

} // namespace

Trace traceInference(const ModelView &view, const OperatingPoint &point, const Options &options) {
  RunContext context;
  context.flash = options.flash.value_or(true);
  return Tracer(view, point, context).run();
}

} // namespace tcad
