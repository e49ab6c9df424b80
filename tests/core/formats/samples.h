#ifndef REPLAN_TESTS_CORE_FORMATS_SAMPLES_H_
#define REPLAN_TESTS_CORE_FORMATS_SAMPLES_H_

// One small file of each text format, for tests and as seeds for the fuzzers.
namespace replan::samples {

inline constexpr char kMovingAi[] = R"(type octile
height 2
width 4
map
.@GT
SEO.
)";

inline constexpr char kScenario[] = R"(version 1
0 maps/yard.map 4 2 0 0 1 1 2
3 maps/yard.map 4 2 1 1 0 1 1.5
)";

inline constexpr char kTrace[] = R"(map yard.map
trip 0 0 3 1
cells 1 0 2 1 blocked
plan none
at 0 1
cells 1 0 2 1 1
cells 2 1 1 1 2.5
plan 4.5
)";

inline constexpr char kRosYaml[] = R"(image: yard.pgm
resolution: 0.5
origin: [-1.0, 2.0, 0.0]
negate: 0
occupied_thresh: 0.65
free_thresh: 0.25
)";

inline constexpr char kAsciiPgm[] = R"(P2
# Two rows.
3 2
255
254 205 254
0 254 128
)";

// The lift goes up and does not come down. "bend" is a quarter circle for the
// tug, which takes it only unloaded.
inline constexpr char kLif[] = R"({"layouts": [
{"layoutId": "ground", "layoutLevelId": "0",
 "nodes": [
  {"nodeId": "A", "nodePosition": {"x": 2, "y": 0}, "vehicleTypeNodeProperties":
    [{"vehicleTypeId": "tug", "theta": "None"}, {"vehicleTypeId": "fork"}]},
  {"nodeId": "B", "nodePosition": {"x": 0, "y": "2"}, "vehicleTypeNodeProperties":
    [{"vehicleTypeId": "tug"}, {"vehicleTypeId": "fork"}]}],
 "edges": [
  {"edgeId": "bend", "startNodeId": "A", "endNodeId": "B",
   "vehicleTypeEdgeProperties": [
    {"vehicleTypeId": "fork", "maxSpeed": 0.5, "rotationAllowed": false},
    {"vehicleTypeId": "tug",
     "loadRestriction": {"loaded": "False", "unloaded": true},
     "trajectory": {"degree": 2, "knotVector": [0, 0, 0, 1, 1, 1],
      "controlPoints": [{"x": 2, "y": 0},
       {"x": 2, "y": 2, "weight": 0.7071067811865476}, {"x": 0, "y": 2}]}}]},
  {"edgeId": "back", "startNodeId": "B", "endNodeId": "A",
   "vehicleTypeEdgeProperties": []},
  {"edgeId": "lift", "startNodeId": "B", "endNodeId": "C",
   "vehicleTypeEdgeProperties": [{"vehicleTypeId": "tug"}, {"vehicleTypeId": "fork"}]}],
 "stations": [{"stationId": "dock", "interactionNodeIds": ["A", "C"]}]},
{"layoutId": "upper", "layoutLevelId": "1",
 "nodes": [{"nodeId": "C", "nodePosition": {"x": 0, "y": 3},
  "vehicleTypeNodeProperties": [{"vehicleTypeId": "fork"}]}],
 "edges": []}]}
)";

inline constexpr char kGeoJson[] =
    R"({"type": "FeatureCollection", "features": [
{"properties": {"id": 7, "startid": 1, "endid": 2, "metadata": {"speed_limit": 0.5}},
 "geometry": {"type": "LineString", "coordinates": [[0, 0], [90, 90]]}},
{"properties": {"id": 7, "startid": 2, "endid": 1, "cost": 3, "overridable": false},
 "geometry": {"type": "MultiLineString", "coordinates": []}},
{"properties": {"id": 8, "startid": 2.0, "endid": "1", "cost": 1,
  "metadata": {"abs_speed_limit": 0.25}}, "geometry": {"type": "LineString"}},
{"properties": {"id": 1}, "geometry": {"type": "Point", "coordinates": [0, 0]}},
{"properties": {"id": 2}, "geometry": {"type": "Point", "coordinates": [3, 4, 0]}}]}
)";

inline constexpr char kOpenTcs[] = R"(<?xml version="1.0" encoding="UTF-8"?>
<model version="6.0.0" name="yard">
 <point name="Gate 1" positionX="0" positionY="0" type="HALT_POSITION"/>
 <point name="Bay" positionX="3000" positionY="-4000" type="PARK_POSITION"/>
 <path name="main" sourcePoint="Gate 1" destinationPoint="Bay" length="4000"
  maxVelocity="1000" maxReverseVelocity="500" locked="false"/>
 <path name="short" sourcePoint="Gate 1" destinationPoint="Bay" length="1500"
  maxVelocity="1000" maxReverseVelocity="0" locked="true"/>
 <location name="Rack" type="Store"><link point="Bay"/></location>
 <location name="Door" type="Door"/>
</model>
)";

inline constexpr char kRmf[] = R"(building_name: yard
levels:
  L1:
    lanes:
    - [0, 1, {door_name: front, speed_limit: 0.5}]
    - [1, 2, &plain {speed_limit: 0}]
    vertices:
    - [0, 0, {name: gate}]
    - [3, -4, {name: ''}]
    - [3, -6.02, {lift: cabin,
        name: ''}]
  L2:
    lanes:
    - [1, 0, {dock_name: charger}]
    - [0, 1, *plain]
    vertices:
    - [3, -7, {name: charger, is_charger: true}]
    - [3, -5.98, {lift: cabin}]
)";

inline constexpr char kDimacsGraph[] = R"(c A triangle.
p sp 3 3
a 1 2 5
c Arcs may be free.
a 2 3 0
a 3 1 7
)";

inline constexpr char kDimacsCoordinates[] = R"(p aux sp co 3
v 1 0 0
v 3 0 4
v 2 3 4
)";

inline constexpr char kCsv[] = R"(from,to,cost,id,two_way,locked
Gate,"Bay, north",1.5,main,yes,
"Bay, north",Dock,1200,,no,
Gate,Dock,2,short,,x
)";

}  // namespace replan::samples

#endif  // REPLAN_TESTS_CORE_FORMATS_SAMPLES_H_
