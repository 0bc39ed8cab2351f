// The queries as tools of the Model Context Protocol, over standard input and output.
#pragma once

#include "tcad/Server/Rpc.h"

#include <cstdio>

namespace tcad {

/// Answers the messages in `input`, one to a line, until it ends.
void serveMcp(const Session &session, std::FILE *input, raw_ostream &output);

} // namespace tcad
