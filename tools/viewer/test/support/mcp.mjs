// The official MCP clients, connected to `tcad mcp`.
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as SdkClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as SdkTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { tcad } from "./tcad.mjs";

const info = { name: "tcad-tests", version: "1" };

function connector(ClientType, Transport, options) {
  return async (root) => {
    const client = new ClientType(info, options);
    await client.connect(new Transport({ command: tcad, args: ["mcp", "--root", root], cwd: root }));
    // From here on, the client checks each result against the tool's output schema.
    const { tools } = await client.listTools();
    return { client, tools, call: (name, args) => client.callTool({ name, arguments: args }) };
  };
}

export const clients = {
  "sdk, opening with initialize": connector(SdkClient, SdkTransport),
  "client, opening with initialize": connector(Client, StdioClientTransport),
  "client, at 2026-07-28": connector(Client, StdioClientTransport, {
    versionNegotiation: { mode: { pin: "2026-07-28" } },
  }),
};
