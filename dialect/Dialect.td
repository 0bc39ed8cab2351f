#ifndef TCAD_DIALECT_TD
#define TCAD_DIALECT_TD

include "mlir/IR/DialectBase.td"

def TCAD_Dialect : Dialect {
  let name = "tcad";
  let cppNamespace = "::tcad";
  let summary = "Neural networks as shape-typed layers that know their costs";
  let description = [{
    A model is a `tcad.model` of layers, weights and containers. Layers are generated from
    stereotype records. No op is free of side effects, so `-cse` and `-canonicalize` can neither
    merge two layers nor drop one whose result is unused.
  }];
  let useDefaultTypePrinterParser = true;
  let hasOperationAttrVerify = true;
  let hasNonDefaultDestructor = true;
  let extraClassDeclaration = [{
    ::mlir::Attribute parseAttribute(::mlir::DialectAsmParser &parser,
                                     ::mlir::Type type) const override;
    void printAttribute(::mlir::Attribute attribute,
                        ::mlir::DialectAsmPrinter &printer) const override;

    LayerCache &getLayerCache() const { return *layerCache; }

  private:
    void registerAttributes();
    void registerTypes();
    void registerStructuralOps();
    void registerLayerOps();

    std::shared_ptr<LayerCache> layerCache;
  }];
}

#endif // TCAD_DIALECT_TD
