// The question asked of a model. Files, flags and servers all fill this from one table.
#pragma once

#include "tcad/Symbolic/Value.h"

namespace tcad {

enum class Optimizer : uint8_t { AdamW, AdamW8bit, Muon, SgdMomentum, Sgd, Bf16Adam };

StringRef nameOf(Optimizer optimizer);

struct Options {
  Bindings dims;
  /// Shapes that replace the file's, by input name; `*` is the only input.
  std::vector<std::pair<std::string, Shape>> inputs;
  /// Recasts floating-point weights and activations.
  std::optional<DType> dtype;
  /// Path patterns whose weights are not trained.
  std::vector<std::string> freeze;
  std::optional<Optimizer> optimizer;
  /// Bytes of device memory.
  std::optional<Rational> budget;
  std::optional<bool> flash;
  /// Each is a file's path, or a file's content given inline.
  Value::List stereotypes;

  /// Sets one option from its JSON form. Errors start with the key.
  Error set(StringRef key, const Value &value);
  /// Sets one option from the text of a flag.
  Error setFromText(StringRef key, StringRef text);
  /// Sets every key of an object, and reports every one that is wrong.
  Error merge(const Value &object);
  /// As `merge`. Relative paths in the file are taken from its folder, if they exist there.
  Error mergeFile(StringRef path);
};

/// How an option is written.
enum class OptionForm : uint8_t {
  Number,
  Bool,
  Text,
  /// A number, or text such as `24GiB`.
  Bytes,
  /// A list of strings; commas separate them in a flag.
  Texts,
  /// As `Texts`, where an item may also be the content of such a file.
  Files,
  /// An object; a flag writes `a=1,b=2`.
  Object,
  /// An object of shapes; a flag writes `x=[B,3]`.
  Shapes,
};

struct OptionInfo {
  StringRef key;
  OptionForm form;
  StringRef help;
  Error (*assign)(Options &, const Value &);
};

ArrayRef<OptionInfo> allOptions();

/// Reads `24GiB`, `1.5 GB` or `4096`.
Expected<Rational> parseBytes(StringRef text);

} // namespace tcad
