// The commands that start a server. They are described as queries are, for their flags and help.
#pragma once

#include "CommandLine.h"

#include "tcad/Server/Rpc.h"

namespace tcad {

const Query &serveCommand();
const Query &mcpCommand();

/// The root, the options and the model on a server's command line. Its paths are from the current
/// folder; those of the session are absolute, and inside the root.
Expected<Session> openSession(const CommandLine &line);

} // namespace tcad
