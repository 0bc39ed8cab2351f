// tcad-tblgen: code and documentation from stereotype records.
#include "Records.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/TableGen/Main.h"

using namespace tcad::tblgen;
namespace cl = llvm::cl;

int main(int argc, char **argv) {
  enum Action : uint8_t { OpClasses, OpDefinitions, Reference };
  llvm::InitLLVM init(argc, argv);
  cl::opt<Action> action(
      cl::desc("What to generate:"), cl::Required,
      cl::values(clEnumValN(OpClasses, "gen-op-classes", "An op class for each stereotype"),
                 clEnumValN(OpDefinitions, "gen-op-definitions", "The ops and their formulas"),
                 clEnumValN(Reference, "gen-reference", "The reference page")));
  cl::ParseCommandLineOptions(argc, argv, "tcad stereotype generator\n");
  return llvm::TableGenMain(argv[0], [&](llvm::raw_ostream &os, const llvm::RecordKeeper &keeper) {
    std::optional<std::vector<StereotypeRecord>> records = readRecords(keeper);
    constexpr std::array generators = {emitOpClasses, emitOpDefinitions, emitReference};
    if (records)
      generators[action](*records, os);
    return !records;
  });
}
