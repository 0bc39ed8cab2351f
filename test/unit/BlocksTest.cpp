// Blocks are parsed when first used, so this is what finds a typo in one that no model needs.
#include "Support.h"

#include "Import/Blocks/Block.h"
#include "tcad/IR/LayerOp.h"

namespace tcad {
namespace {

/// Checks that every name, callee and parameter in a block exists.
class Checker {
public:
  explicit Checker(const Block &block) : block(block), names(namesOf(block.params)) {
    for (const Port &port : block.inputs)
      names.push_back(port.name);
    // A config's symbols are declared by one block and used by others.
    for (StringRef name : blockNames(block.library))
      addSymbols(unwrapped(findBlock(block.library, name))->body);
    check(block.body);
  }

private:
  void addSymbols(ArrayRef<Statement> statements) {
    for (const Statement &statement : statements) {
      if (statement.kind == Statement::DesignSymbol || statement.kind == Statement::RuntimeSymbol)
        names.push_back(statement.name);
      addSymbols(statement.body);
      addSymbols(statement.otherwise);
    }
  }

  void check(const Formula &formula) {
    EXPECT_EQ(llvm::toString(formula.checkNames(names, blockFunctions())), "")
        << block.library << "." << block.name;
  }

  void checkCall(const Statement &call) {
    auto [library, name] = call.callee.text().split('.');
    if (!call.callee.holes().empty())
      return;
    SmallVector<StringRef> params = {"weight_dtype", "frozen", "share"};
    if (call.callee.text() == "tcad.input") {
      params = {"shape", "dtype"};
    } else if (library == "tcad") {
      ASSERT_TRUE(findStereotype(name)) << call.callee.text().str();
      llvm::append_range(params, namesOf(findStereotype(name)->params));
    } else {
      const Block *callee =
          unwrapped(name.empty() ? findBlock(block.library, library) : findBlock(library, name));
      ASSERT_TRUE(callee) << call.callee.text().str() << " in " << block.name;
      params = namesOf(callee->params);
    }
    for (const Statement::Argument &argument : call.arguments) {
      check(argument.value);
      EXPECT_TRUE(argument.name.empty() || llvm::is_contained(params, argument.name))
          << call.callee.text().str() << " has no " << argument.name << ", in " << block.name;
    }
  }

  void check(ArrayRef<Statement> statements) {
    for (const Statement &statement : statements) {
      for (const Formula &formula : statement.formulas)
        check(formula);
      for (const Message &message : statement.messages)
        llvm::for_each(message.holes(), [&](const Formula &hole) { check(hole); });
      if (statement.kind == Statement::Call)
        checkCall(statement);
      names.push_back(statement.name);
      check(statement.body);
      check(statement.otherwise);
    }
  }

  const Block &block;
  SmallVector<StringRef> names;
};

TEST(Blocks, AllParseAndResolve) {
  size_t count = 0;
  for (StringRef library : blockLibraries())
    for (StringRef name : blockNames(library)) {
      Checker checker(*unwrapped(findBlock(library, name)));
      ++count;
    }
  EXPECT_GT(count, 60U);
}

TEST(Blocks, ErrorsNameTheLine) {
  EXPECT_EQ(errorOf(parseBlock("# A comment.\nlayer f(a: size) (x) {\n  y = g(x,, a)\n}", 13)),
            "line 3: expected a value, found ','");
}

} // namespace
} // namespace tcad
