#include "tcad/Transforms/Passes.h"

#include "tcad/IR/Ops.h"
#include "tcad/Import/Import.h"
#include "tcad/Support/File.h"
#include "tcad/Support/Text.h"
#include "tcad/Transforms/Transforms.h"

#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/TypeSwitch.h"

#include <deque>

namespace tcad {

#define GEN_PASS_DEF_COSTANALYSISPASS
#define GEN_PASS_DEF_COUNTPARAMSPASS
#define GEN_PASS_DEF_COUNTCOMPUTEPASS
#define GEN_PASS_DEF_LIVENESSPASS
#define GEN_PASS_DEF_BINDSYMBOLSPASS
#define GEN_PASS_DEF_EXPANDREPEATSPASS
#include "tcad/Transforms/Passes.h.inc"

namespace {

/// Reports each message in `error`, and says whether there was none.
bool succeeds(mlir::Location location, Error error) {
  bool clean = true;
  llvm::handleAllErrors(std::move(error), [&](const llvm::ErrorInfoBase &info) {
    mlir::emitError(location, info.message());
    clean = false;
  });
  return clean;
}

/// An option that remembers each value that it is given, since those of some add up.
struct Flag : mlir::Pass::Option<std::string> {
  Flag(mlir::Pass &pass, const OptionInfo &info)
      : Option(pass, info.key, llvm::cl::desc(info.help)) {
    setCallback([this](const std::string &text) {
      optHasValue = true;
      given.push_back(text);
    });
  }
  std::vector<std::string> given;
};

/// A pass that takes every analysis option as a flag, and works on one model.
template <typename Base>
class QuestionPass : public Base {
public:
  QuestionPass() { addFlags(); }
  QuestionPass(const QuestionPass &other) : Base(other) {
    addFlags();
    for (auto [flag, original] : llvm::zip(flags, other.flags))
      flag.given = original.given;
  }
  template <typename Settings>
    requires std::is_aggregate_v<Settings>
  explicit QuestionPass(Settings settings) : Base(std::move(settings)) {
    addFlags();
  }

  Error addOptionsTo(Options &options) const {
    if (!this->optionsFile.empty())
      TCAD_CHECK(options.mergeFile(this->optionsFile));
    for (auto [info, flag] : llvm::zip(allOptions(), flags))
      for (const std::string &text : flag.given)
        TCAD_CHECK(options.setFromText(info.key, text));
    return Error::success();
  }

  mlir::LogicalResult
  initializeOptions(StringRef text,
                    function_ref<mlir::LogicalResult(const llvm::Twine &)> onError) override {
    return Base::initializeOptions(text, [&](const llvm::Twine &message) {
      std::string problem = StringRef(message.str()).trim().str();
      StringRef key = StringRef(problem).split("no such option ").second;
      SmallVector<StringRef> keys = {"options", "model", "format", "output", "rows"};
      llvm::append_range(keys, llvm::map_range(allOptions(), std::mem_fn(&OptionInfo::key)));
      return onError(
          key.empty()
              ? problem
              : "unknown option " + quoted(key) + suggest(key, keys) +
                    (text.contains(key.str() + "=") ? "" : " (quote a value that has spaces)"));
    });
  }

  void runOnOperation() final {
    mlir::Location location = this->getOperation().getLoc();
    auto attempt = [&]() -> Error {
      Options options;
      TCAD_CHECK(addOptionsTo(options));
      TCAD_TRY(mlir::Operation * model, findModel(this->getOperation(), this->modelName));
      location = model->getLoc();
      TCAD_CHECK(replaceInputs(model, options));
      return runOn(model, options);
    };
    if (Error error = attempt(); !succeeds(location, std::move(error)))
      this->signalPassFailure();
  }

private:
  virtual Error runOn(mlir::Operation *model, const Options &options) = 0;

  void addFlags() {
    for (const OptionInfo &info : allOptions())
      flags.emplace_back(*this, info);
  }

  std::deque<Flag> flags;
};

/// For passes that only annotate.
Error withView(mlir::Operation *model, const Options &options,
               function_ref<void(const ModelView &, const OperatingPoint &)> use) {
  TCAD_TRY(OperatingPoint point, OperatingPoint::resolve(model, options));
  ModelView view(model);
  TCAD_CHECK(view.checkAt(point.values));
  use(view, point);
  return Error::success();
}

struct CostAnalysisPass : QuestionPass<impl::CostAnalysisPassBase<CostAnalysisPass>> {
  using QuestionPass::QuestionPass;

  const std::string &outputPath() const { return output; }
  bool writesToStandardOutput() const { return output == "-"; }

  Error runOn(mlir::Operation *model, const Options &options) override {
    TCAD_TRY(ReportFormat kind, readReportFormat(format));
    TCAD_TRY(std::unique_ptr<CostAnalysis> analysis, CostAnalysis::run(model, options));
    TCAD_CHECK(writeFile(output, [&](raw_ostream &os) { writeReport(*analysis, kind, os, rows); }));
    // A text report on the screen already shows these.
    if (kind != ReportFormat::Text || !writesToStandardOutput())
      for (const Finding &finding : analysis->findings)
        if (finding.severity != Severity::Info)
          mlir::emitWarning(model->getLoc(), describe(finding));
    if (!annotates) {
      markAllAnalysesPreserved();
      return Error::success();
    }
    annotateParameters(analysis->view, analysis->parameters);
    annotateCompute(analysis->view, analysis->compute);
    annotateLiveness(analysis->view, analysis->inference, analysis->inferencePeak);
    return Error::success();
  }

  bool annotates = true;
};

struct CountParamsPass : QuestionPass<impl::CountParamsPassBase<CountParamsPass>> {
  using QuestionPass::QuestionPass;

  Error runOn(mlir::Operation *model, const Options &options) override {
    return withView(model, options, [&](const ModelView &view, const OperatingPoint &point) {
      annotateParameters(view, countParameters(view, point, options));
    });
  }
};

struct CountComputePass : QuestionPass<impl::CountComputePassBase<CountComputePass>> {
  using QuestionPass::QuestionPass;

  Error runOn(mlir::Operation *model, const Options &options) override {
    return withView(model, options, [](const ModelView &view, const OperatingPoint &) {
      annotateCompute(view, countCompute(view));
    });
  }
};

struct LivenessPass : QuestionPass<impl::LivenessPassBase<LivenessPass>> {
  using QuestionPass::QuestionPass;

  Error runOn(mlir::Operation *model, const Options &options) override {
    return withView(model, options, [&](const ModelView &view, const OperatingPoint &point) {
      Trace trace = traceInference(view, point, options);
      annotateLiveness(view, trace, findPeak(trace, point));
    });
  }
};

struct BindSymbolsPass : QuestionPass<impl::BindSymbolsPassBase<BindSymbolsPass>> {
  using QuestionPass::QuestionPass;

  Error runOn(mlir::Operation *model, const Options &options) override {
    TCAD_TRY(OperatingPoint point, OperatingPoint::resolve(model, options));
    for (const Finding &finding : point.findings)
      mlir::emitWarning(model->getLoc(), describe(finding));
    Bindings values = point.values;
    if (!all)
      std::erase_if(values, [&](const auto &entry) { return !point.given.contains(entry.first); });
    return bindSymbols(model, values);
  }
};

struct ExpandRepeatsPass : impl::ExpandRepeatsPassBase<ExpandRepeatsPass> {
  using ExpandRepeatsPassBase::ExpandRepeatsPassBase;

  void runOnOperation() override {
    for (ModelOp model : getOperation().getOps<ModelOp>())
      if (!succeeds(model.getLoc(), expandRepeats(model, maxOps)))
        signalPassFailure();
  }
};

} // namespace

Expected<PipelineInfo> inspectPipeline(mlir::OpPassManager &pipeline) {
  PipelineInfo info;
  for (mlir::Pass &pass : pipeline.getPasses()) {
    TCAD_CHECK(
        llvm::TypeSwitch<mlir::Pass *, Error>(&pass)
            .Case<CostAnalysisPass, CountParamsPass, CountComputePass, LivenessPass,
                  BindSymbolsPass>([&](auto *ours) { return ours->addOptionsTo(info.options); })
            .Default([](mlir::Pass *) { return Error::success(); }));
    if (auto *report = llvm::dyn_cast<CostAnalysisPass>(&pass))
      info.reportPaths.push_back(report->outputPath());
  }
  return info;
}

void skipFinalAnnotations(mlir::OpPassManager &pipeline) {
  if (!pipeline.empty())
    if (auto *report = llvm::dyn_cast<CostAnalysisPass>(&*std::prev(pipeline.end())))
      report->annotates = false;
}

} // namespace tcad
