// Uploads a map, and drives a vehicle over it while an aisle closes.
// Restart the server meanwhile: the vehicle waits, then resumes its session.
// docs/languages.md says how to run this.

import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

import * as grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

/** @import { ProtoGrpcType as MapsApi } from "./generated/maps.js" */
/** @import { ProtoGrpcType as PlannerApi } from "./generated/planner.js" */
/** @import { NavigateResponse__Output } from "./generated/replan/v1/NavigateResponse.js" */
/** @import { PlannerServiceClient } from "./generated/replan/v1/PlannerService.js" */

const MAP = "example-lanes";
const SESSION = "example-agv";
const [START, GOAL] = ["dock", "pack"];
// One-way lanes, in metres. Aisle b is the longer route.
const LANES = [
  { from: "dock", to: "gate", length: 5 },
  { from: "gate", to: "fork", length: 5 },
  { from: "fork", to: "a", length: 10 },
  { from: "a", to: "join", length: 10 },
  { from: "fork", to: "b", length: 15 },
  { from: "b", to: "join", length: 15 },
  { from: "join", to: "pack", length: 5 },
];
const STEP_MS = 1000;
const DRIVABLE_OUTCOMES = ["OUTCOME_FOUND", "OUTCOME_PARTIAL"];

/** @returns {grpc.ChannelCredentials} */
function credentials() {
  const { REPLAN_CA_FILE: caFile, REPLAN_TOKEN: token } = process.env;
  if (!caFile) return grpc.credentials.createInsecure();
  const metadata = new grpc.Metadata();
  metadata.set("authorization", `Bearer ${token ?? ""}`);
  return grpc.credentials.combineChannelCredentials(
    grpc.credentials.createSsl(readFileSync(caFile)),
    grpc.credentials.createFromMetadataGenerator((_, done) => done(null, metadata)),
  );
}

function connect() {
  const definition = loadSync(["replan/v1/maps.proto", "replan/v1/planner.proto"], {
    includeDirs: [fileURLToPath(new URL("../../../proto", import.meta.url))],
    enums: String,
    defaults: true,
  });
  const api = /** @type {MapsApi & PlannerApi} */ (
    /** @type {unknown} */ (grpc.loadPackageDefinition(definition))
  );
  const address = process.env.REPLAN_SERVER ?? "127.0.0.1:50051";
  const options = {
    // Keepalive detects a connection that died without being closed.
    "grpc.keepalive_time_ms": 20_000,
    "grpc.keepalive_timeout_ms": 10_000,
    "grpc.max_reconnect_backoff_ms": 2_000,
  };
  return {
    maps: new api.replan.v1.MapService(address, credentials(), options),
    planner: new api.replan.v1.PlannerService(address, credentials(), options),
  };
}

/**
 * Yields the session's events until the vehicle arrives, across outages.
 * @param {PlannerServiceClient} planner
 */
async function* navigate(planner) {
  let position = START;
  for (;;) {
    // No closure reaches a vehicle without a stream, so a route ends with its stream.
    let route = /** @type {string[]} */ ([]);
    const stream = planner.navigate(new grpc.Metadata({ waitForReady: true }));
    const report = () => {
      stream.write({ updates: [{ session: SESSION, position: { node: position } }] });
      if (position === GOAL) stream.end();
    };
    report(); // The first report resumes the session.
    const wheels = setInterval(() => {
      // Stand still unless the route leads on from here.
      if (!route.slice(0, -1).includes(position)) return;
      position = route[route.indexOf(position) + 1];
      console.log("at", position);
      report();
    }, STEP_MS);

    try {
      for await (const response of /** @type {AsyncIterable<NavigateResponse__Output>} */ (stream)) {
        for (const event of response.events) {
          if (event.error) throw new Error(event.error.message);
          if (event.route) route = event.route.nodes;
          yield event;
        }
      }
      return;
    } catch (error) {
      if (/** @type {grpc.ServiceError} */ (error).code !== grpc.status.UNAVAILABLE) throw error;
    } finally {
      clearInterval(wheels);
    }
    console.log("waiting for the server");
    await sleep(STEP_MS);
  }
}

const { maps, planner } = connect();
const createMap = promisify(maps.createMap.bind(maps));
const updateCosts = promisify(maps.updateCosts.bind(maps));
const updateSession = promisify(planner.updateSession.bind(planner));

const nodes = [...new Set(LANES.flatMap(({ from, to }) => [from, to]))].map((id) => ({ id }));
await createMap({ name: MAP, graph: { nodes, edges: LANES }, replace: true });
// Left by an earlier run.
await updateCosts({ map: MAP, changes: [{ layer: "spill", clear: true }] });
await updateSession({
  update: { session: SESSION, map: MAP, position: { node: START }, goals: [{ node: GOAL }] },
});

let spilled = false;
for await (const { route, unchanged, reason } of navigate(planner)) {
  if (route) {
    const kind = reason === "REASON_UPDATE" ? "route" : "pushed";
    const text = DRIVABLE_OUTCOMES.includes(route.outcome)
      ? `${route.nodes.join(" ")} (cost ${route.cost})`
      : `${route.outcome}: ${route.diagnosis?.message ?? ""}`;
    console.log(`${kind}: ${text}`);
  } else if (unchanged && !DRIVABLE_OUTCOMES.includes(unchanged.outcome)) {
    // `unchanged` also confirms that there is no route.
    console.log("still", unchanged.outcome);
  }
  if (!spilled) {
    await updateCosts({ map: MAP, changes: [{ layer: "spill", node: "a", blocked: true }] });
    spilled = true;
  }
}
console.log("arrived");
