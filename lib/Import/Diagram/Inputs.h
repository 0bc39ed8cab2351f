// The shape of a diagram's Input nodes, which each generation keeps somewhere else.
#pragma once

#include "Diagram.h"
#include "Project.h"

#include "tcad/Import/ModelBuilder.h"

namespace tcad::diagram {

/// The data set slot that an Input names; empty if none.
StringRef bindingOf(const DiagramNode &input);

/// Builds a top-level Input.
Expected<mlir::Value> buildInput(ModelBuilder &builder, const Diagram &diagram, Project &project,
                                 const DiagramNode &input, const Node &node);

} // namespace tcad::diagram
