// A class for each built-in stereotype: `tcad::LinearOp`, `tcad::ConvOp`.
#pragma once

#include "tcad/IR/LayerOp.h"

#include "tcad/IR/LayerOps.h.inc"
