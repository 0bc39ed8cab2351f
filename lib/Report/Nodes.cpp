#include "Sections.h"

#include "tcad/Report/Report.h"

namespace tcad {
namespace {

/// A figure and its share of the total, both blank for zero.
void addShare(std::vector<Cell> &cells, const CostAnalysis &analysis, const Value &row,
              StringRef key, StringRef totalKey) {
  if (row[key] == Value(0))
    cells.emplace_back();
  else if (StringRef formula = row["formulas"][key].text(); row[key].isNone() && !formula.empty())
    cells.emplace_back(formula);
  else
    cells.push_back(figureCell(Unit::Count, row[key], row["lowerBounds"][key]));
  cells.emplace_back(shareOf(row[key], analysis.figures[totalKey]), Tone::Faint);
}

class TreeWriter {
public:
  TreeWriter(const CostAnalysis &analysis, size_t maxRows)
      : analysis(analysis), nodes(analysis.view.nodes()), maxRows(maxRows ? maxRows : SIZE_MAX) {}

  Section write() {
    std::vector<size_t> depths(nodes.size());
    std::vector<size_t> perDepth(nodes.size() + 1);
    for (NodeId node = 1; node < nodes.size(); ++node)
      ++perDepth[depths[node] = depths[nodes[node].parent] + 1];
    for (size_t rows = perDepth[1]; maxDepth < nodes.size(); ++maxDepth) {
      rows += perDepth[maxDepth + 1];
      if (rows > maxRows)
        break;
    }
    writeChildren(ModelView::root, "", 1);
    if (size_t hidden = nodes.size() - 1 - section.rows.size())
      section.items.emplace_back(concatv("{0} more nodes are not shown; rows=0 shows all", hidden),
                                 Tone::Faint);
    return std::move(section);
  }

private:
  void writeChildren(NodeId parent, const std::string &indent, size_t depth) {
    for (NodeId child : nodes[parent].children) {
      if (section.rows.size() == maxRows)
        return;
      bool isLast = child == nodes[parent].children.back();
      Value row = analysis.describeNode(child);
      std::vector<Cell> &cells = section.rows.emplace_back();
      cells.emplace_back(nodes[child].name,
                         nodes[child].children.empty() ? Tone::Plain : Tone::Strong);
      cells[0].indent = depth == 1 ? "" : indent + (isLast ? "└ " : "├ ");
      cells.emplace_back(typeWithCount(analysis, child), Tone::Faint);
      cells.emplace_back(printShapes(row["outputs"]));
      addShare(cells, analysis, row, "params", "params.total");
      addShare(cells, analysis, row, "macs", "compute.macs");
      if (depth < maxDepth)
        writeChildren(child, depth == 1 ? "" : indent + (isLast ? "  " : "│ "), depth + 1);
    }
  }

  const CostAnalysis &analysis;
  ArrayRef<ModelView::Node> nodes;
  size_t maxRows;
  size_t maxDepth = 1;
  Section section{
      "Nodes",
      {{"Node"}, {"Type"}, {"Output"}, {"Params", true}, {"", true}, {"MACs", true}, {"", true}}};
};

} // namespace

std::string typeWithCount(const CostAnalysis &analysis, NodeId node) {
  std::string type = analysis.view.typeOf(node);
  for (mlir::Operation *op : analysis.view.nodes()[node].ops)
    if (auto container = llvm::dyn_cast<ContainerOpInterface>(op)) {
      Repetition repetition = container.getRepetition();
      Expr stored = repetition.stored.substitute(analysis.point.values);
      Expr executed = repetition.executed.substitute(analysis.point.values);
      if (stored == executed)
        return stored.isOne() ? type : concatv("{0} x{1}", type, stored);
      if (executed.isZero())
        return type + ", not run";
      return repetition.parallel ? concatv("{0}, {1} of {2}", type, executed, stored)
                                 : concatv("{0} x{1}, shared", type, executed);
    }
  return type;
}

Section largestContributors(const CostAnalysis &analysis) {
  constexpr size_t shown = 3;
  Section section{"Largest contributors", {{}, {}, {"", true}, {"", true}}};
  auto add = [&](StringRef label, StringRef totalKey, function_ref<Expr(NodeId)> figure) {
    std::vector<std::pair<Rational, NodeId>> leaves;
    for (auto [node, entry] : llvm::enumerate(analysis.view.nodes()))
      if (std::optional<Rational> value =
              entry.children.empty() ? figure(node).evaluate(analysis.point.values) : std::nullopt;
          value && value->sign() > 0)
        leaves.emplace_back(-*value, node);
    size_t count = std::min(shown, leaves.size());
    std::partial_sort(leaves.begin(), leaves.begin() + static_cast<ptrdiff_t>(count), leaves.end());
    for (const auto &[negated, node] : ArrayRef(leaves).take_front(count))
      section.rows.push_back({std::exchange(label, ""),
                              analysis.view.pathOf(node),
                              formatAs(Unit::Count, -negated),
                              {shareOf(-negated, analysis.figures[totalKey]), Tone::Faint}});
  };
  add("Parameters", "params.total",
      [&](NodeId node) { return analysis.parameters.perNode[node].total.known; });
  add("MACs", "compute.macs",
      [&](NodeId node) { return analysis.compute.perNode[node].macs.known; });
  return section;
}

Section nodeTree(const CostAnalysis &analysis, size_t maxRows) {
  return TreeWriter(analysis, maxRows).write();
}

} // namespace tcad
