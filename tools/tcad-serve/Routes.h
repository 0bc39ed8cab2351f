// The viewer's page and the JSON API.
#pragma once

#include "Guard.h"

#include "tcad/Server/Rpc.h"

namespace httplib {
class Server;
} // namespace httplib

namespace tcad {

/// `session` and `guard` must outlive the server.
void addRoutes(httplib::Server &server, Session &session, const Guard &guard);

} // namespace tcad
