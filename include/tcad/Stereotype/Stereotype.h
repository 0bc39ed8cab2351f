// A kind of layer: its parameters, shape rule, weights and costs, all as formulas. Built-in
// TableGen records and users' JSON files are read into this one form.
#pragma once

#include "tcad/Stereotype/Param.h"

#include <array>

namespace tcad {

/// The formulas that a stereotype may give, beyond its shapes.
enum class Rule : uint8_t {
#define TCAD_RULE(Name, key, label) Name,
#include "tcad/Stereotype/Rules.def"
};

struct RuleInfo {
  Rule rule;
  /// Its name in records and in JSON.
  StringRef key;
  StringRef label;
};

inline constexpr RuleInfo allRules[] = {
#define TCAD_RULE(Name, key, label) {Rule::Name, key, label},
#include "tcad/Stereotype/Rules.def"
};

enum class WeightRole : uint8_t { Trainable, Frozen, Buffer };

StringRef nameOf(WeightRole role);
std::optional<WeightRole> parseWeightRole(StringRef name);

struct Stereotype {
  struct Input {
    std::string name;
    Formula when;
    /// Takes all remaining inputs, as a list.
    bool variadic = false;
  };
  struct Definition {
    std::string name;
    Formula value;
  };
  struct Requirement {
    Formula condition;
    Message otherwise;
  };
  struct Weight {
    std::string name;
    Formula shape;
    Formula when;
    /// Absent: the model's floating-point type.
    Formula dtype;
    WeightRole role = WeightRole::Trainable;
  };
  struct Result {
    std::string name;
    Formula shape;
    /// Absent: that of the first operand.
    Formula dtype;
    Formula when;
    /// `shape` is a list of shapes, one for each result.
    bool variadic = false;
  };

  std::string name;
  std::string summary;
  std::string description;
  std::string category;
  /// A loss: it, and all that follows it, run in training only.
  bool isLoss = false;
  std::vector<Param> params;
  std::vector<Input> inputs;
  std::vector<Definition> definitions;
  std::vector<Requirement> requirements;
  std::vector<Weight> weights;
  std::vector<Result> results;
  std::array<Formula, std::size(allRules)> rules;
  /// The JSON that it was read from.
  Value source;

  const Formula &operator[](Rule rule) const { return rules[static_cast<size_t>(rule)]; }

  /// Parses every formula and checks its names. Errors say which field is at fault.
  static Expected<Stereotype> fromJson(const Value &json);
};

/// Reads a user's `{"version": 1, "stereotypes": [...]}`.
Expected<std::vector<Stereotype>> readStereotypes(const Value &document);

} // namespace tcad
