#include "Support.h"

namespace tcad {
namespace {

using testing::HasSubstr;

std::string run(StringRef text) {
  auto lookup = [](StringRef name) -> std::optional<Value> {
    if (name == "x")
      return Tensor{Shape{Expr::symbol("B"), 3, 8}, DType::BF16};
    if (name == "lost")
      return Tensor{};
    return name == "D" ? std::optional<Value>(4096) : std::nullopt;
  };
  Expected<Formula> formula = Formula::parse(text);
  Expected<Value> value = formula ? formula->evaluate(FunctionScope(lookup)) : formula.takeError();
  return value ? value->str() : errorOf(std::move(value));
}

TEST(Formula, ReadsDesignExpressions) {
  EXPECT_EQ(run("ceil_mult(1.3*8/3*D, 1024)"), "14336");
  EXPECT_EQ(run("-2^2"), "-4");
  EXPECT_EQ(run("2^3^2"), "512");
  EXPECT_EQ(run(".5 + 1e3 + 1_000"), "2000.5");
  EXPECT_EQ(run("7/2"), "3.5");
  EXPECT_EQ(run("[round(2.5), round(-2.5), floor_mult(100, 64), round_mult(100, 64)]"),
            "[3, -2, 64, 128]");
  EXPECT_EQ(run("[sqrt(D), log2(D), abs(-3), -7 % 3]"), "[64, 12, 3, 2]");
}

TEST(Formula, WorksOnShapes) {
  EXPECT_EQ(run("[*x[:-1], 2 * x[-1]]"), "[B, 3, 16]");
  EXPECT_EQ(run("numel(x)"), "24*B");
  EXPECT_EQ(run("(x[1:] + 2) // [2, 5]"), "[2, 2]");
  EXPECT_EQ(run("broadcast([2, 1, 5], [3, 1])"), "[2, 3, 5]");
  EXPECT_EQ(run("[s * s for s in x if s != 0]"), "[B^2, 9, 64]");
  EXPECT_EQ(run("dtype(x)"), "'bf16'");
}

TEST(Formula, CountsContractions) {
  EXPECT_EQ(run("einsum_work('bij,bjk->bik', [[2, 3, 4], [2, 4, 5]])"), "[120, 0]");
  EXPECT_EQ(run("einsum_work('i,j->ij', [[3], [4]])"), "[0, 12]");
  // k is summed out of the second operand before the product.
  EXPECT_EQ(run("einsum_work('ij,jk->i', [[3, 4], [4, 5]])"), "[12, 20]");
  EXPECT_EQ(run("einsum_shape('...ij,...jk', [[7, 1, 3, 4], [2, 4, 5]])"), "[7, 2, 3, 5]");
  // (AB)C is 10*30*5 + 10*5*60; A(BC) would be 27000.
  EXPECT_EQ(run("chain_macs([10, 30, 5, 60])"), "4500");
}

TEST(Formula, UnknownSpreadsOnlyWhereItMatters) {
  EXPECT_EQ(run("2 * numel(lost)"), "?");
  EXPECT_EQ(run("x[0] == 4"), "?");
  EXPECT_EQ(run("x[0] >= 1"), "true");
  EXPECT_EQ(run("rank(lost) == 2 and false"), "false");
  EXPECT_EQ(run("0 if true else numel(lost)"), "0");
}

TEST(Formula, ErrorsSayWhere) {
  EXPECT_EQ(run("2 * (D + "), "expected a value, found the end at column 10 of '2 * (D + '");
  EXPECT_EQ(run("D / (D - 4096)"), "division by zero");
  EXPECT_EQ(run("flor(2)"), "unknown function 'flor'; did you mean 'floor'?");
  EXPECT_EQ(run("x[3]"), "axis 3 is out of range for 3 dimensions");
  EXPECT_THAT(run("1 < 2 < 3"), HasSubstr("cannot be chained"));
  EXPECT_THAT(run("2 ^ x[0]"), HasSubstr("an exponent must be a whole number"));
}

TEST(Formula, RefusesWhatWouldRunAway) {
  EXPECT_THAT(run("9^999^999"), HasSubstr("too large"));
  EXPECT_THAT(run("1e999999"), HasSubstr("too large"));
  EXPECT_THAT(errorOf(parseExpr("(a + b + c + d + e + f)^200")), HasSubstr("too large"));
  EXPECT_THAT(run(std::string(100000, '(')), HasSubstr("nests more than"));
  EXPECT_THAT(run(std::string(100000, '-') + "1"), HasSubstr("nests more than"));
  EXPECT_THAT(run("[[a for a in range(99999)] for b in range(99999)]"), HasSubstr("steps"));
}

} // namespace
} // namespace tcad
