import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** A mock of the three calls of Confluent's REST API that Weir makes. */
export async function mockRegistry(authorization?: string) {
  const stored: object[] = [];
  const requests: string[] = [];
  const forced = { status: 0 };
  const server = createServer(async (request, response) => {
    const answer = (status: number, body: object) => response.writeHead(status).end(JSON.stringify(body));
    requests.push(`${request.method} ${request.url}`);
    const sent = request.headers.authorization;
    if (sent !== authorization)
      return answer(401, { message: `Refused ${sent} ${atob(sent?.split("Basic ")[1] ?? "")}` });
    if (forced.status) return answer(forced.status, { message: "Not today" });
    if (request.method === "POST") return answer(200, { id: stored.push(JSON.parse(await text(request))) });
    const found = stored[Number(request.url!.split("/").at(-1)) - 1];
    return found ? answer(200, found) : answer(404, { message: "Schema not found" });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => (server.close(), server.closeAllConnections());
  onTestFinished(close);
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const add = (schema: object, more = {}) => stored.push({ schema: JSON.stringify(schema), ...more });
  return { url, add, stored, requests, forced, close };
}
