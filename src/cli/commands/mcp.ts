import { finished } from "node:stream/promises";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { configOf, expectData, withQuadmill, type GlobalFlags } from "../context.js";
import { mcpServer } from "../mcp/tools.js";

/** Serves until the client closes standard input. Only the protocol may write to standard output. */
export function run(flags: GlobalFlags): Promise<number> {
  return withQuadmill(expectData(configOf(flags)), async (quadmill) => {
    const { server, idle } = mcpServer(quadmill);
    await server.connect(new StdioServerTransport());
    await finished(process.stdin);
    await idle();
    await server.close();
    return 0;
  });
}
