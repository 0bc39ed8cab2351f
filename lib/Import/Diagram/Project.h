// The side files of a package diagram: its data sets and custom packages.
#pragma once

#include "tcad/Import/Import.h"

namespace tcad::diagram {

class Project {
public:
  struct Slot {
    /// `{shape, dtype}`; `none` if it was not found, for `problem`.
    Value tensor;
    /// The data set's list of parameters.
    Value parameters;
    std::string problem;
  };

  Project(const Source &source, Value manifest);

  /// The input slot of that name in the selected data set. Fails on a broken or forbidden file.
  Expected<Slot> findSlot(StringRef binding);
  /// The definition of a custom package; `none` if its files are not there.
  Expected<Value> findPackage(StringRef id);

private:
  /// The definition file that an entry of the manifest leads to; `none` if it is not there.
  Expected<Value> definitionOf(const Value &entry, StringRef usualName);
  Expected<Value> readInside(const std::string &relative) const;

  std::optional<std::string> folder;
  Value manifest;
  std::map<std::string, Value, std::less<>> definitions;
};

} // namespace tcad::diagram
