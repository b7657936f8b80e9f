// The official TypeScript client: `node client.ts URL legacy|auto < steps > report`, like client.py.
// It takes all the steps in one session, and reports what the application saw of each.

import { json } from "node:stream/consumers";
import {
  Client,
  type ClientRequest,
  ProtocolError,
  SdkHttpError,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";

const PATIENCE_MS = 30_000;

function send(client: Client, step: ClientRequest, progress: unknown[]) {
  const timeout = PATIENCE_MS;
  switch (step.method) {
    case "tools/call":
      return client.callTool(step.params, {
        timeout,
        onprogress: ({ message }) => progress.push(message),
      });
    case "tools/list":
      return client.listTools({}, { timeout });
    case "resources/list":
      return client.listResources({}, { timeout });
    case "resources/read":
      return client.readResource(step.params, { timeout });
    case "prompts/get":
      return client.getPrompt(step.params, { timeout });
    default:
      throw new Error(`no step is called ${step.method}`);
  }
}

async function take(client: Client, step: ClientRequest) {
  const progress: unknown[] = [];
  try {
    return { result: await send(client, step, progress), progress };
  } catch (error) {
    if (error instanceof ProtocolError) return { error: { code: error.code, data: error.data } };
    if (error instanceof SdkHttpError) return { status: error.status };
    throw error;
  }
}

const [url, mode] = process.argv.slice(2) as [string, "legacy" | "auto"];
const client = new Client(
  { name: "interop", version: "1" },
  { versionNegotiation: { mode }, capabilities: { elicitation: {} } },
);
client.setRequestHandler("elicitation/create", () => ({ action: "decline" }));
await client.connect(new StreamableHTTPClientTransport(new URL(url)));

const seen = [];
for (const step of (await json(process.stdin)) as ClientRequest[]) {
  seen.push(await take(client, step));
}
console.log(JSON.stringify({ revision: client.getNegotiatedProtocolVersion(), seen }));
await client.close();
