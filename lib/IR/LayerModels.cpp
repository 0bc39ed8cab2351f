// Registers the generated layer ops, with interface models that answer from their stereotypes.
#include "LayerCache.h"

#include "tcad/IR/LayerOps.h"
#include "tcad/Json/Json.h"

MLIR_DEFINE_EXPLICIT_TYPE_ID(::tcad::CustomOp)
#define TCAD_STEREOTYPE(Op, mnemonic, json) MLIR_DEFINE_EXPLICIT_TYPE_ID(::tcad::Op)
#include "tcad/IR/LayerOps.def"

namespace tcad {
namespace {

struct Definition {
  StringRef mnemonic;
  StringRef json;
};

constexpr Definition definitions[] = {
#define TCAD_STEREOTYPE(Op, mnemonic, json) {mnemonic, json},
#include "tcad/IR/LayerOps.def"
};

/// Adds `formula` under `label`, and the values of the names in it, through definitions too.
void addFormula(OpDescription &description, const Layer &layer, StringRef label,
                const Formula &formula) {
  if (!formula || formula.text() == "0" ||
      llvm::is_contained(llvm::make_first_range(description.formulas), label))
    return;
  description.formulas.emplace_back(label, formula.text());
  for (StringRef name : formula.names()) {
    setEntry(description.inputs, name, layer.valueOf(name));
    for (const Stereotype::Definition &definition : layer.stereotype().definitions)
      if (definition.name == name)
        addFormula(description, layer, name, definition.value);
  }
}

struct CostModel : CostOpInterface::FallbackModel<CostModel> {
  static OpCost getCost(mlir::Operation *op) {
    const CachedLayer &entry = LayerCache::of(op);
    return entry.layer ? entry.cost : OpCost{std::nullopt, std::nullopt, false, entry.error};
  }

  static Error checkAt(mlir::Operation *op, const Bindings &values) {
    if (LayerCache::of(op).alwaysValid)
      return Error::success();
    TCAD_TRY(const Layer *layer, layerOf(op));
    return layer->check(values).takeError();
  }

  static OpDescription describe(mlir::Operation *op) {
    OpDescription description;
    const std::optional<Layer> &layer = LayerCache::of(op).layer;
    if (!layer)
      return description;
    const Stereotype &stereotype = layer->stereotype();
    description.category = stereotype.category;
    for (const Layer::WeightSlot &weight : layer->weights())
      addFormula(description, *layer, "shape(" + weight.declaration->name + ")",
                 weight.declaration->shape);
    addFormula(description, *layer, "macs", stereotype[Rule::Macs]);
    addFormula(description, *layer, "elementwiseFlops", stereotype[Rule::Flops]);
    return description;
  }
};

/// The tensors in a value that is one, a list of them, or `none`.
SmallVector<Tensor> tensorsIn(const Value &value) {
  SmallVector<Tensor> tensors;
  for (const Value &item : value.asList() ? value.items() : ArrayRef(value))
    if (item.asTensor() || item.isUnknown())
      tensors.push_back(item.asTensor() ? *item.asTensor() : Tensor());
  return tensors;
}

struct StorageModel : StorageOpInterface::FallbackModel<StorageModel> {
  static Expected<Storage> getStorage(mlir::Operation *op, const RunContext &context) {
    TCAD_TRY(const Layer *layer, layerOf(op));
    const Stereotype &stereotype = layer->stereotype();
    Storage storage;
    storage.isLoss = stereotype.isLoss;
    constexpr std::pair<Rule, Storage::Kind> sharing[] = {{Rule::Views, Storage::View},
                                                          {Rule::Reshapes, Storage::Reshape},
                                                          {Rule::Overwrites, Storage::Overwrite}};
    for (auto [rule, kind] : sharing) {
      TCAD_TRY(Value shared, layer->evaluate(stereotype[rule], context));
      for (const Tensor &tensor : tensorsIn(shared))
        if (tensor.handle >= 1 && tensor.handle <= op->getNumOperands())
          storage.operands.push_back(tensor.handle - 1);
      if (!storage.operands.empty()) {
        storage.kind = kind;
        break;
      }
    }
    TCAD_TRY(Value order, layer->evaluate(stereotype[Rule::AxisOrder], context));
    if (order.asList())
      storage.axisOrder = llvm::map_to_vector<4>(
          order.items(), [](const Value &axis) { return axis.asInt64().value_or(-1); });
    TCAD_TRY(Value scratch, layer->evaluate(stereotype[Rule::Scratch], context));
    llvm::append_range(storage.scratch, tensorsIn(scratch));
    return storage;
  }
};

} // namespace

const Stereotype *findStereotype(StringRef mnemonic) {
  // Each is read when first used, so that start-up does not grow with the catalog.
  static std::array<std::once_flag, std::size(definitions)> once;
  static std::array<const Stereotype *, std::size(definitions)> stereotypes;
  for (size_t at = 0; at < std::size(definitions); ++at) {
    if (definitions[at].mnemonic != mnemonic)
      continue;
    std::call_once(once[at], [at] {
      Value json = llvm::cantFail(parseJson(definitions[at].json));
      stereotypes[at] = new Stereotype(llvm::cantFail(Stereotype::fromJson(json)));
    });
    return stereotypes[at];
  }
  return nullptr;
}

SmallVector<StringRef> builtinStereotypeNames() {
  return SmallVector<StringRef>(llvm::map_range(definitions, std::mem_fn(&Definition::mnemonic)));
}

void TCADDialect::registerLayerOps() {
  auto attachModels = [&](StringRef name) {
    mlir::OperationName registered(name, getContext());
    registered.attachInterface<CostModel, StorageModel>();
    return registered;
  };
  addOperations<CustomOp>();
  attachModels(CustomOp::getOperationName());
#define TCAD_STEREOTYPE(Op, mnemonic, json)                                                        \
  addOperations<Op>();                                                                             \
  layerCache->addBuiltin(attachModels(Op::getOperationName()));
#include "tcad/IR/LayerOps.def"
}

} // namespace tcad
