// The time and price of a training run, and where it stands against the Chinchilla scaling laws.
#include "Sections.h"

#include <cmath>

namespace tcad {
namespace {

constexpr int64_t optimalTokensPerParam = 20;

/// loss = E + A / N^alpha + B / tokens^beta.
struct ScalingLaw {
  StringRef name;
  double floor, paramScale, paramPower, tokenScale, tokenPower;
};

// Hoffmann et al. 2022, and its refit by Epoch AI.
constexpr ScalingLaw laws[] = {{"hoffmann", 1.69, 406.4, 0.34, 410.7, 0.28},
                               {"epoch", 1.8172, 482.01, 0.3478, 2085.43, 0.3658}};

void addChinchilla(Figures &figures, const Amount &optimal, double tokens) {
  figures.add("chinchilla.optimalTokens", optimal, Trust::Modelled);
  double ratio = tokens / figures.number("chinchilla.optimalTokens");
  figures.setReal("chinchilla.tokensPerParam", tokens / figures.number("params.total"));
  figures.setReal("chinchilla.tokensPerActiveParam", tokens / figures.number("params.active"));
  figures.setReal("chinchilla.overTrainingRatio", ratio);
  for (const ScalingLaw &law : laws) {
    double loss =
        law.floor +
        law.paramScale / std::pow(figures.number("params.nonEmbeddingActive"), law.paramPower) +
        law.tokenScale / std::pow(tokens, law.tokenPower);
    figures.setReal("chinchilla.predictedLoss." + law.name.str(), std::round(loss * 1e12) / 1e12);
  }
  figures.set("chinchilla.verdict", !std::isfinite(ratio) ? Value()
                                    : ratio < 0.5         ? "under-trained"
                                    : ratio <= 2          ? "near optimal"
                                    : ratio <= 20         ? "over-trained"
                                                          : "heavily over-trained");
}

} // namespace

void addTrainingCost(CostAnalysis &analysis) {
  if (!analysis.hasTokens())
    return;
  Figures &figures = analysis.figures;
  const Options &options = analysis.options;
  const Profile &device = analysis.hardware;
  Amount optimal = figures.amount("params.nonEmbeddingActive") * optimalTokensPerParam;
  figures.add("cost.tokens", options.tokens ? Amount(*options.tokens) : optimal, Trust::Modelled);
  figures.set("options.tokens", figures["cost.tokens"]);
  figures.set("options.tokensWereDefaulted", !options.tokens);

  double mfu = analysis.mfu().value_or(NAN);
  figures.setReal("cost.mfu", mfu);
  figures.set("options.mfu", figures["cost.mfu"]);
  auto assume = [&](bool given, const Assumption &assumption) {
    if (!given && !assumption.value.isNone())
      analysis.assumptions.push_back(assumption);
  };
  assume(options.hardware.has_value(), {"hardware", device.id, "the default"});
  assume(options.mfu.has_value(),
         {"mfu", figures["cost.mfu"], "the middle of the device's usual range"});
  assume(options.tokens.has_value(),
         {"tokens", figures["cost.tokens"], "20 for each active parameter outside the embeddings"});
  auto lacks = [&](StringRef metric, StringRef what) {
    analysis.unresolved.push_back({ModelView::root, metric,
                                   concatv("the profile of {0} has no {1}", device.id, what),
                                   ModelView::root});
  };
  if (std::isnan(mfu))
    lacks("cost.gpuHours", "usual utilisation; give one with the mfu option");
  if (!device.pricePerHour)
    lacks("cost.dollars", "price; give one in a file for the profiles option");

  double tokens = figures.number("cost.tokens");
  bool isPacked = figures.find("flops.packed.trainPerToken") != nullptr;
  double flops =
      tokens * figures.number(isPacked ? "flops.packed.trainPerToken" : "flops.trainPerToken");
  // A model stored in fp32 still trains in 16 bits.
  double peak =
      device.peakFor(bitsOf(analysis.modelType()) == 8 ? DType::F8 : DType::BF16).value_or(NAN);
  double hours = flops / (peak * mfu * 3600);
  figures.setReal("cost.totalFlops", flops);
  figures.setReal("cost.gpuHours", hours);
  figures.setReal("cost.wallClockHours", hours / figures.number("options.gpus"));
  figures.setReal("cost.dollars", hours * device.pricePerHour.value_or(NAN));
  addChinchilla(figures, optimal, tokens);
}

} // namespace tcad
