// The importer of each format, and what they share.
#pragma once

#include "tcad/Import/Import.h"
#include "tcad/Stereotype/Stereotype.h"

namespace tcad {

struct ImportRequest {
  mlir::MLIRContext *context;
  const Source &source;
  const Options &options;
  ArrayRef<Stereotype> userStereotypes;
  bool wantsDesign;

  const Stereotype *findUserStereotype(StringRef name) const;
  /// A name for a model whose file gives none.
  std::string nameFromPath() const;
};

Expected<Imported> importDiagram(const ImportRequest &request, const Value &document);
Expected<Imported> importDesign(const ImportRequest &request, const Value &document);
Expected<Imported> importOnnx(const ImportRequest &request);
Expected<Imported> importConfig(const ImportRequest &request, const Value &config);

/// Fails if an entry of the `inputs` option names no input.
Error checkInputNames(const Options &options, ArrayRef<std::string> names, size_t numInputs);

} // namespace tcad
