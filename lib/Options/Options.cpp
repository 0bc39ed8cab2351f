// The table of options.
#include "Readers.h"

#include "tcad/Json/Json.h"
#include "tcad/Support/Text.h"
#include "tcad/Symbolic/Lexer.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace tcad {
namespace {

using namespace detail;

constexpr StringRef optimizerNames[] = {"adamw",        "adamw8bit", "muon",
                                        "sgd_momentum", "sgd",       "bf16_adam"};

template <auto Member, auto Read>
Error assign(Options &options, const Value &value) {
  TCAD_TRY(options.*Member, Read(value));
  return Error::success();
}

Expected<Optimizer> readOptimizer(const Value &value) {
  // Weight decay takes no memory.
  TCAD_TRY(size_t position, readChoice(value.text() == "adam" ? "adamw" : value, optimizerNames));
  return static_cast<Optimizer>(position);
}

Expected<DType> readFloatType(const Value &value) {
  TCAD_TRY(DType type, readType(value));
  if (!isFloat(type))
    return mustBe("a floating-point type, such as fp32, bf16, fp16 or fp8", value);
  return type;
}

Error assignDim(Options &options, StringRef name, const Value &value) {
  TCAD_TRY(Rational number, readNumber(value));
  options.dims[toIdentifier(name)] = number;
  return Error::success();
}

template <char Name>
Error assignShorthand(Options &options, const Value &value) {
  return assignDim(options, std::string(1, Name), value);
}

Error assignInput(Options &options, StringRef name, const Value &value) {
  TCAD_TRY(Shape shape, readShape(value));
  llvm::erase_if(options.inputs, [&](const auto &input) { return input.first == name; });
  options.inputs.emplace_back(name, shape);
  return Error::success();
}

template <Error (*Assign)(Options &, StringRef, const Value &)>
Error assignEach(Options &options, const Value &value) {
  if (!value.asMap())
    return mustBe("an object", value);
  for (const auto &[name, entry] : value.entries())
    if (Error error = Assign(options, name, entry))
      return withPlace(printable(name), std::move(error));
  return Error::success();
}

using enum OptionForm;

constexpr OptionInfo table[] = {
    {"dims", Object, "Symbol values, as in B=4,T=128", assignEach<assignDim>},
    {"B", Number, "Batch size: short for that entry of dims", assignShorthand<'B'>},
    {"T", Number, "Sequence length: short for that entry of dims", assignShorthand<'T'>},
    {"S", Number, "Source length: short for that entry of dims", assignShorthand<'S'>},
    {"inputs", Shapes, "Shapes that replace the file's, as in image=[B,3,224,224]",
     assignEach<assignInput>},
    {"dtype", Text, "Recasts floating-point weights and activations",
     assign<&Options::dtype, readFloatType>},
    {"freeze", Texts, "Path patterns whose weights are not trained",
     assign<&Options::freeze, readTexts>},
    {"optimizer", Text, "adamw, adamw8bit, muon, sgd_momentum, sgd or bf16_adam",
     assign<&Options::optimizer, readOptimizer>},
    {"budget", Bytes, "Device memory, as in 24GiB", assign<&Options::budget, readBytes>},
    {"flash", Bool, "Whether attention is one kernel that never stores its scores",
     assign<&Options::flash, readBool>},
    {"stereotypes", Files, "Files of your own layers", assign<&Options::stereotypes, readFiles>},
};

Expected<const OptionInfo *> findOption(StringRef key) {
  SmallVector<StringRef> keys;
  for (const OptionInfo &info : table) {
    if (info.key == key)
      return &info;
    keys.push_back(info.key);
  }
  return makeError("unknown option {0}{1}", quoted(key), suggest(key, keys));
}

Value besideFile(const Value &files, StringRef file) {
  Value::List result;
  for (const Value &item : files.asList() ? files.items() : ArrayRef(files)) {
    llvm::SmallString<256> path = llvm::sys::path::parent_path(file);
    llvm::sys::path::append(path, item.text());
    bool isBeside =
        item.asString() && llvm::sys::path::is_relative(item.text()) && llvm::sys::fs::exists(path);
    result.push_back(isBeside ? Value(path.str()) : item);
  }
  return result;
}

} // namespace

StringRef nameOf(Optimizer optimizer) { return optimizerNames[static_cast<size_t>(optimizer)]; }

ArrayRef<OptionInfo> allOptions() { return table; }

Error Options::set(StringRef key, const Value &value) {
  TCAD_TRY(const OptionInfo *info, findOption(key));
  if (value.isNone())
    return Error::success();
  return withPlace(key.str(), info->assign(*this, value));
}

Error Options::setFromText(StringRef key, StringRef text) {
  TCAD_TRY(const OptionInfo *info, findOption(key));
  Expected<Value> value = valueOfFlag(info->form, text);
  return value ? set(key, *value) : withPlace(key.str(), value.takeError());
}

Error Options::merge(const Value &object) {
  if (!object.asMap())
    return withPlace("options", mustBe("an object", object));
  Error errors = Error::success();
  for (const auto &[key, value] : object.entries())
    errors = llvm::joinErrors(std::move(errors), set(key, value));
  return errors;
}

Error Options::mergeFile(StringRef path) {
  TCAD_TRY(Value object, readJsonFile(path));
  Value::Map entries = object.entries();
  for (const OptionInfo &info : table)
    if (info.form == Files && !object[info.key].isNone())
      setEntry(entries, info.key, besideFile(object[info.key], path));
  return withPlace(printable(path), merge(object.asMap() ? Value(entries) : object));
}

} // namespace tcad
