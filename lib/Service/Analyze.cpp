// analyze and validate.
#include "Answers.h"

#include "tcad/Report/Report.h"
#include "tcad/Support/Text.h"

namespace tcad::queries {
namespace {

/// The nodes under `paths`, or all; and of those, the `limit` largest unless that is 0.
Expected<std::vector<NodeId>> selectNodes(const CostAnalysis &analysis, ArrayRef<Value> paths,
                                          size_t limit) {
  const ModelView &view = analysis.view;
  std::vector<bool> chosen(view.nodes().size());
  chosen[ModelView::root] = paths.empty();
  for (const Value &path : paths) {
    TCAD_TRY(NodeId node, findNode(view, path.text()));
    chosen[node] = true;
  }
  std::vector<NodeId> nodes;
  for (NodeId node : view.preorder())
    if (chosen[node] || chosen[view.nodes()[node].parent]) {
      chosen[node] = true;
      nodes.push_back(node);
    }
  if (limit == 0 || nodes.size() <= limit)
    return nodes;
  Value params = analysis.point.valueOf(analysis.figures.amount("params.total").known);
  Value macs = analysis.point.valueOf(analysis.figures.amount("compute.macs").known);
  auto shareOf = [&](const Amount &part, const Value &whole) {
    return ratioOf(analysis.point.valueOf(part.known), whole).asDouble().value_or(0);
  };
  std::vector<double> sizes(chosen.size());
  for (NodeId node : nodes)
    sizes[node] = std::max(shareOf(analysis.parameters.perNode[node].total, params),
                           shareOf(analysis.compute.perNode[node].macs, macs));
  llvm::stable_sort(nodes, [&](NodeId a, NodeId b) { return sizes[a] > sizes[b]; });
  nodes.resize(limit);
  return nodes;
}

Value reportWith(const CostAnalysis &analysis, ArrayRef<NodeId> nodes) {
  Value::Map report = reportHead(analysis);
  Value::List rows;
  for (NodeId node : nodes)
    rows.push_back(analysis.describeNode(node));
  if (size_t omitted = analysis.view.nodes().size() - 1 - nodes.size())
    report.emplace_back("nodesOmitted", static_cast<int64_t>(omitted));
  report.emplace_back("nodes", std::move(rows));
  return report;
}

} // namespace

Expected<Answer> analyze(const Question &question) {
  const Value &arguments = question.arguments;
  TCAD_TRY(ReportFormat format, arguments["format"].isNone()
                                    ? ReportFormat::Text
                                    : readReportFormat(arguments["format"].text()));
  TCAD_TRY(
      std::shared_ptr<OpenModel> model,
      question.workspace.open(arguments["model"], question.options, Workspace::Need::Analysis));
  std::optional<int64_t> rows = arguments["rows"].asInt64();
  TCAD_TRY(std::vector<NodeId> nodes,
           selectNodes(*model->analysis, arguments["nodes"].items(), rows.value_or(0)));
  Answer answer{[model, nodes] { return reportWith(*model->analysis, nodes); },
                [model, format, rows](raw_ostream &os) {
                  writeReport(*model->analysis, format, os, rows.value_or(defaultTreeRows));
                }};
  if (nodes.size() + 1 == model->analysis->view.nodes().size())
    answer.writeJson = [model](raw_ostream &os) { writeJsonReport(*model->analysis, os); };
  return answer;
}

Expected<Answer> validate(const Question &question) {
  TCAD_TRY(std::shared_ptr<OpenModel> model,
           question.workspace.open(question.arguments["model"], question.options,
                                   Workspace::Need::Findings));
  const CostAnalysis *analysis = model->analysis.get();
  ArrayRef<Finding> findings = analysis ? analysis->findings : model->imported.errors;
  Value::List overridden = analysis ? analysis->overridden : Value::List();
  Value::List described;
  int64_t counts[3] = {};
  for (const Finding &finding : findings) {
    described.push_back(toValue(finding));
    ++counts[static_cast<size_t>(finding.severity)];
  }
  // A model that may not fit has not been shown to.
  auto exceeds = [&](StringRef key) {
    return analysis && analysis->figures.find(key) && !analysis->figures[key].isTrue();
  };
  bool isOver = exceeds("budget.infer.fits") ||
                (question.arguments["training"].isTrue() && exceeds("budget.train.fits"));
  std::string name = nodeNameOf(model->model).str();
  bool ok = counts[0] == 0 && !isOver;
  Section verdict;
  verdict.items.emplace_back(concatv("{0}: {1}, {2}, {3} for information{4}",
                                     ok ? "passed" : "failed", counted(counts[0], "error"),
                                     counted(counts[1], "warning"), counts[2],
                                     isOver ? "; it is not within the budget" : ""),
                             ok ? Tone::Strong : Tone::Error);
  Answer answer = answerWith(
      Value::Map{
          {"name", name},
          {"ok", ok},
          {"counts", Value::Map{{"error", counts[0]}, {"warning", counts[1]}, {"info", counts[2]}}},
          {"findings", described},
          {"overridden", overridden},
          {"analysis", analysis ? Value(reportHead(*analysis)) : Value()}},
      {name, "", {findingsSection(findings, overridden), verdict}});
  answer.verdict = ok;
  return answer;
}

} // namespace tcad::queries
