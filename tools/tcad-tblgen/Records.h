// Stereotype records, read and checked by the same code as users' JSON.
#pragma once

#include "tcad/Stereotype/Stereotype.h"

namespace llvm {
class RecordKeeper;
} // namespace llvm

namespace tcad::tblgen {

struct StereotypeRecord {
  /// `LinearOp`, for `def Linear`.
  std::string className;
  Stereotype stereotype;
};

/// In the order of definition. Reports each mistake at its record, and then gives nothing.
std::optional<std::vector<StereotypeRecord>> readRecords(const llvm::RecordKeeper &records);

// The generators.
void emitOpClasses(ArrayRef<StereotypeRecord> records, raw_ostream &os);
void emitOpDefinitions(ArrayRef<StereotypeRecord> records, raw_ostream &os);
void emitReference(ArrayRef<StereotypeRecord> records, raw_ostream &os);

} // namespace tcad::tblgen
