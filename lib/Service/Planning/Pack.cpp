// Memory planning, for a model or for a table of buffers.
#include "Planning.h"

#include "tcad/Planning/Schedule.h"
#include "tcad/Report/Report.h"

namespace tcad::queries {
namespace {

bool isTable(const LoadedFile &file) {
  StringRef path = file.path;
  if (path.ends_with_insensitive(".csv") || path.ends_with_insensitive(".tsv"))
    return true;
  std::string start = file.buffer->getBuffer().take_front(400).lower();
  llvm::erase(start, '\0');
  return isMLIR(file.source()) && !StringRef(start).contains('{') &&
         StringRef(start).contains("lower") && StringRef(start).contains("upper");
}

Expected<int64_t> readCell(const Table &table, const Table::Row &row, StringRef column,
                           int64_t least) {
  StringRef cell = row.cells[table.find(column).value_or(0)];
  std::optional<Rational> number = Rational::parse(table.numberText(cell));
  std::optional<int64_t> whole = number ? number->asInt64() : std::nullopt;
  if (Table::mayBeGrouped(cell))
    return makeError(
        "line {0}: {1} is {2}, which could be thousands or a fraction; write it in digits alone",
        row.line, column, quoted(cell));
  if (!whole || *whole < least)
    return makeError("line {0}: {1} must be a whole number {2}, not {3}", row.line, column,
                     least < 0 ? "within 2^62 of 0" : concatv("from {0} to 2^63", least),
                     quoted(cell));
  return *whole;
}

Expected<std::vector<ArenaBuffer>> readBuffers(const Table &table) {
  for (StringRef column : {"id", "lower", "upper", "size"})
    if (!table.find(column))
      return makeError("there is no column {0}; the header must have id, lower, upper and size",
                       quoted(column));
  std::vector<ArenaBuffer> buffers;
  llvm::StringMap<size_t> lines;
  Rational sizeBefore;
  for (const Table::Row &row : table.rows) {
    constexpr int64_t earliest = -(int64_t(1) << 62);
    StringRef id = row.cells[table.find("id").value_or(0)];
    if (auto [entry, isNew] = lines.try_emplace(id, row.line); !isNew)
      return makeError("line {0}: the id {1} is on line {2} too", row.line, quoted(id),
                       entry->second);
    ArenaBuffer &buffer = buffers.emplace_back();
    TCAD_TRY(buffer.lower, readCell(table, row, "lower", earliest));
    TCAD_TRY(buffer.upper, readCell(table, row, "upper", earliest));
    TCAD_TRY(buffer.size, readCell(table, row, "size", 0));
    if (std::optional<size_t> at = table.find("alignment"); at && !row.cells[*at].empty()) {
      TCAD_TRY(buffer.alignment, readCell(table, row, "alignment", 1));
    }
    if (&row == &table.rows.back() && buffers.size() > 1 &&
        (id.starts_with_insensitive("total") || id.equals_insensitive("sum")) &&
        sizeBefore == buffer.size)
      return makeError("line {0}: {1} looks like a row of sums; remove it, or rename the buffer",
                       row.line, quoted(id));
    sizeBefore += buffer.size;
    if (buffer.upper < buffer.lower)
      return makeError("line {0}: upper, {1}, is before lower, {2}", row.line, buffer.upper,
                       buffer.lower);
  }
  return buffers;
}

struct Packed {
  ArenaRequest request;
  ArenaPlan plan;

  bool fits() const { return plan.bytes <= request.capacity.value_or(INT64_MAX); }

  static Expected<Packed> of(const Question &question, ArrayRef<ArenaBuffer> buffers,
                             int64_t alignment) {
    const Value &arguments = question.arguments;
    Packed packed{{{},
                   arguments["alignment"].asInt64().value_or(alignment),
                   arguments["timeLimit"].asDouble()}};
    if (!arguments["capacity"].isNone()) {
      Rational capacity;
      TCAD_CHECK(withPlace("capacity", readBytes(arguments["capacity"]).moveInto(capacity)));
      packed.request.capacity = capacity.asInt64().value_or(INT64_MAX);
    }
    TCAD_TRY(packed.plan, planArena(buffers, packed.request));
    TCAD_CHECK(withPlace(
        "the plan failed its check",
        validateArena(buffers, packed.plan.offsets, packed.plan.bytes, packed.request.alignment)));
    return packed;
  }

  std::string failure() const {
    int64_t capacity = request.capacity.value_or(0);
    if (plan.bound > capacity)
      return concatv("nothing fits in {0} bytes: {1} are live at time {2}", capacity, plan.bound,
                     plan.boundAt);
    return concatv("{0} {1} bytes; the best found takes {2}",
                   plan.proof == Proof::Best ? "it is proven that no packing fits in"
                   : plan.proof == Proof::OutOfTime
                       ? "the time limit came before a packing, or a proof that there is none, in"
                       : "there are too many buffers to search for a packing in",
                   capacity, plan.bytes);
  }

  Answer answer(Value::Map json, Value::List buffers, function_ref<Page(Section)> pageOf) const {
    json.insert(json.end(),
                {{"fits", fits()},
                 {"capacity", request.capacity ? Value(*request.capacity) : Value()},
                 {"alignment", request.alignment},
                 {"bytes", plan.bytes},
                 {"bound", plan.bound},
                 {"boundAt", plan.boundAt},
                 {"gap", realValue(plan.bound > 0 ? static_cast<double>(plan.bytes - plan.bound) /
                                                        static_cast<double>(plan.bound)
                                                  : 0)},
                 {"count", static_cast<int64_t>(buffers.size())}});
    addProof(json, plan.proof);
    Section summary = factsOf("Arena", json,
                              {{"Bytes", "bytes", Unit::Whole},
                               {"Most bytes live at once", "bound", Unit::Whole},
                               {"Gap", "gap", Unit::Share},
                               {"Buffers", "count", Unit::Whole},
                               {"Alignment", "alignment", Unit::Whole}});
    if (!request.capacity)
      summary.items.push_back(proofCell(plan.proof));
    json.emplace_back("buffers", std::move(buffers));
    Answer answer = answerWith(std::move(json), pageOf(summary));
    answer.verdict = fits();
    if (!fits())
      answer.warnings.push_back({"capacity", Severity::Error, "", failure()});
    return answer;
  }
};

Value::Map describe(const ArenaBuffer &buffer, int64_t offset, StringRef id) {
  return {{"id", id},
          {"lower", buffer.lower},
          {"upper", buffer.upper},
          {"size", buffer.size},
          {"offset", offset}};
}

/// Every column of the table, with `offset` added or replaced.
void writeTable(const Table &table, ArrayRef<int64_t> offsets, raw_ostream &os) {
  size_t at = table.find("offset").value_or(table.columns.size());
  SmallVector<ptrdiff_t> numberColumns;
  for (StringRef name : {"lower", "upper", "size", "alignment"})
    if (std::optional<size_t> column = table.find(name))
      numberColumns.push_back(static_cast<ptrdiff_t>(*column));
  auto write = [&](ArrayRef<std::string> cells, const Value &offset) {
    Value::List row(std::max(cells.size(), at + 1));
    for (auto [target, column, given] : llvm::zip(row, table.columns, cells)) {
      // A decimal comma is not read in a table that commas separate.
      bool isNumber = llvm::is_contained(numberColumns, &column - table.columns.data());
      std::string cell = isNumber ? table.numberText(given) : given;
      std::optional<Rational> number = Rational::parse(cell);
      target = number && number->decimal() == cell ? Value(*number) : cell;
    }
    row[at] = offset;
    writeCsvRow(row, os);
  };
  write(table.columns, "offset");
  for (auto [row, offset] : llvm::zip(table.rows, offsets))
    write(row.cells, offset);
}

Expected<Answer> packTable(const Question &question, const LoadedFile &file) {
  Table table;
  std::vector<ArenaBuffer> buffers;
  TCAD_CHECK(
      withPlace(printable(file.path), Table::parse(file.buffer->getBuffer()).moveInto(table)));
  TCAD_CHECK(withPlace(printable(file.path), readBuffers(table).moveInto(buffers)));
  TCAD_TRY(Packed packed, Packed::of(question, buffers, 1));
  Value::List rows;
  for (auto [row, buffer, offset] : llvm::zip(table.rows, buffers, packed.plan.offsets))
    rows.emplace_back(describe(buffer, offset, row.cells[table.find("id").value_or(0)]));
  Page remarks;
  Answer answer = packed.answer({}, std::move(rows), [&](Section summary) {
    remarks.sections = {std::move(summary)};
    return Page();
  });
  answer.hasNoText = !packed.fits();
  if (packed.fits()) {
    answer.remarks = remarks;
    answer.writeText = [table, offsets = packed.plan.offsets](raw_ostream &os) {
      writeTable(table, offsets, os);
    };
  }
  return answer;
}

Expected<Answer> packModel(const Question &question, const LoadedFile &file) {
  TCAD_TRY(PlannedModel planned, PlannedModel::open(question, file));
  const KernelGraph &graph = planned.graph;
  TCAD_TRY(MemoryUse memory, MemoryUse::of(graph));
  std::vector<KernelGraph::Id> order;
  if (question.arguments["reorder"].isTrue())
    order = planSchedule(memory, deadlineOf(question)).order;
  std::vector<ArenaBuffer> buffers = memory.lifetimes(order);
  TCAD_TRY(Packed packed, Packed::of(question, buffers, defaultTensorAlignment));
  Value::List rows;
  for (auto [owner, buffer, offset] : llvm::zip(memory.buffers, buffers, packed.plan.offsets)) {
    bool isInput = owner.maker == KernelGraph::none;
    Value::Map row = describe(buffer, offset, std::to_string(rows.size()));
    llvm::append_range(row, isInput ? Value::Map{{"path", graph.inputNames.lookup(owner.tensor)}}
                                    : planned.describe(owner.maker));
    row.emplace_back("kind", isInput                             ? "input"
                             : owner.tensor == KernelGraph::none ? "temporary"
                                                                 : "result");
    rows.emplace_back(std::move(row));
  }
  Value::List largest = rows;
  llvm::stable_sort(largest, [](const Value &a, const Value &b) {
    return a["size"].asInt64() > b["size"].asInt64();
  });
  return packed.answer(planned.head(/*isTimed=*/false), rows, [&](Section summary) {
    return planned.page({std::move(summary), tableOf("Largest buffers", largest,
                                                     {{"Path", "path"},
                                                      {"Run", "run", Unit::Whole},
                                                      {"Size", "size", Unit::Bytes},
                                                      {"Offset", "offset", Unit::Whole},
                                                      {"From step", "lower", Unit::Whole},
                                                      {"Up to", "upper", Unit::Whole}},
                                                     rowsOf(question))},
                        /*isTimed=*/false);
  });
}

Expected<Answer> pack(const Question &question) {
  TCAD_TRY(LoadedFile file, question.workspace.read(question.arguments["model"]));
  return isTable(file) ? packTable(question, file) : packModel(question, file);
}

} // namespace

Query packQuery() {
  using enum QueryParam::Kind;
  return {
      "pack",
      "Give every buffer an offset in one arena, and fail if it exceeds the capacity",
      "pack --capacity 1MiB buffers.csv",
      {{"model", Model, "A model, or a CSV file of id,lower,upper,size", QueryParam::Positional},
       {"capacity", Size, "Bytes to fit in; without it, the smallest arena is sought"},
       {"alignment", Count, "Of every offset; by default 64 for a model and 1 for a table"},
       {"reorder", Flag, "Run the model's ops in the order that schedule finds"},
       {"timeLimit", Number, "Seconds to search for; by default 60 with a capacity, else a moment"},
       rowsParam},
      pack,
      {{"fits", "boolean", "The arena is within the capacity"},
       {"bytes", "integer", "The arena's size"},
       {"bound", "integer", "The most bytes live at once"},
       {"buffers", "array", "Lifetimes, sizes and offsets"}},
      inferenceOptions()};
}

} // namespace tcad::queries
