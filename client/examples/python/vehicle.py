"""Uploads a map, and drives a vehicle over it while an aisle closes.

Restart the server meanwhile: the vehicle waits, then resumes its session.
docs/languages.md says how to generate the `replan.v1` package and run this.
"""

import os
import time
from collections.abc import Iterator
from pathlib import Path

import grpc

from replan.v1 import maps_pb2, maps_pb2_grpc, planner_pb2, planner_pb2_grpc
from replan.v1.types_pb2 import Change, Location, Outcome, Route

MAP = "example-lanes"
SESSION = "example-agv"
START, GOAL = "dock", "pack"
# The length in metres of each one-way lane. Aisle b is the longer route.
LANES = {
    ("dock", "gate"): 5, ("gate", "fork"): 5,
    ("fork", "a"): 10, ("a", "join"): 10,
    ("fork", "b"): 15, ("b", "join"): 15,
    ("join", "pack"): 5,
}
STEP_SECONDS = 1
DRIVABLE_OUTCOMES = (Outcome.OUTCOME_FOUND, Outcome.OUTCOME_PARTIAL)


def connect() -> grpc.Channel:
    address = os.environ.get("REPLAN_SERVER", "127.0.0.1:50051")
    options = [
        # Keepalive detects a connection that died without being closed.
        ("grpc.keepalive_time_ms", 20_000),
        ("grpc.keepalive_timeout_ms", 10_000),
        ("grpc.http2.max_pings_without_data", 0),
        ("grpc.max_reconnect_backoff_ms", 2_000),
    ]
    if "REPLAN_CA_FILE" not in os.environ:
        return grpc.insecure_channel(address, options)
    credentials = grpc.composite_channel_credentials(
        grpc.ssl_channel_credentials(Path(os.environ["REPLAN_CA_FILE"]).read_bytes()),
        grpc.access_token_call_credentials(os.environ["REPLAN_TOKEN"]),
    )
    return grpc.secure_channel(address, credentials, options)


class Vehicle:
    def __init__(self) -> None:
        self.position = START
        self.route: list[str] = []

    def reports(self) -> Iterator[planner_pb2.NavigateRequest]:
        """Drives to the goal. The first report resumes the session."""
        yield self.report()
        while self.position != GOAL:
            time.sleep(STEP_SECONDS)
            route = self.route
            # Stand still unless the route leads on from here.
            if self.position in route[:-1]:
                self.position = route[route.index(self.position) + 1]
                print("at", self.position)
                yield self.report()

    def report(self) -> planner_pb2.NavigateRequest:
        update = planner_pb2.SessionUpdate(session=SESSION, position=Location(node=self.position))
        return planner_pb2.NavigateRequest(updates=[update])


def navigate(planner: planner_pb2_grpc.PlannerServiceStub) -> Iterator[planner_pb2.SessionEvent]:
    """Yields the session's events until the vehicle arrives, across outages."""
    vehicle = Vehicle()
    while True:
        try:
            for response in planner.Navigate(vehicle.reports(), wait_for_ready=True):
                for event in response.events:
                    if event.HasField("error"):
                        raise RuntimeError(event.error.message)
                    if event.HasField("route"):
                        vehicle.route = list(event.route.nodes)
                    yield event
            return
        except grpc.RpcError as error:
            # No closure reaches the vehicle now, so it must not drive on.
            vehicle.route = []
            if error.code() != grpc.StatusCode.UNAVAILABLE:
                raise
            print("waiting for the server")
            time.sleep(STEP_SECONDS)


def format_route(route: Route) -> str:
    if route.outcome not in DRIVABLE_OUTCOMES:
        return f"{Outcome.Name(route.outcome)}: {route.diagnosis.message}"
    return f"{' '.join(route.nodes)} (cost {route.cost:g})"


def main() -> None:
    channel = connect()
    maps = maps_pb2_grpc.MapServiceStub(channel)
    planner = planner_pb2_grpc.PlannerServiceStub(channel)

    def apply(change: Change) -> None:
        maps.UpdateCosts(maps_pb2.UpdateCostsRequest(map=MAP, changes=[change]))

    graph = maps_pb2.Graph()
    for node in sorted({node for lane in LANES for node in lane}):
        graph.nodes.add(id=node)
    for (start, end), length in LANES.items():
        # `from` is a keyword in Python.
        setattr(graph.edges.add(to=end, length=length), "from", start)
    maps.CreateMap(maps_pb2.CreateMapRequest(name=MAP, graph=graph, replace=True))
    apply(Change(layer="spill", clear=True))  # Left by an earlier run.

    trip = planner_pb2.SessionUpdate(
        session=SESSION, map=MAP, position=Location(node=START), goals=[Location(node=GOAL)]
    )
    planner.UpdateSession(planner_pb2.UpdateSessionRequest(update=trip))

    for number, event in enumerate(navigate(planner)):
        if event.HasField("route"):
            kind = "route" if event.reason == planner_pb2.REASON_UPDATE else "pushed"
            print(f"{kind}: {format_route(event.route)}")
        elif event.unchanged.outcome not in DRIVABLE_OUTCOMES:
            # `unchanged` also confirms that there is no route.
            print("still", Outcome.Name(event.unchanged.outcome))
        if number == 0:
            apply(Change(layer="spill", node="a", blocked=True))
    print("arrived")


if __name__ == "__main__":
    main()
