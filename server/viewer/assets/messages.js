// The server's messages, as far as the page reads them. They follow protobuf's
// JSON mapping: a field at its default is left out, and a 64-bit integer or a
// duration is a string. viewer.proto says what each field means.

/**
 * @typedef {{x?: number, y?: number}} XY
 * @typedef {object} Location
 * @property {XY} [cell]
 * @property {XY} [point]
 * @property {string} [node]
 * @property {string} [station]
 * @property {{edge: string, fraction?: number}} [onEdge]
 * @property {string} [level]
 *
 * @typedef {object} Change
 * @property {string} [layer]
 * @property {XY & {width?: number, height?: number}} [cells]
 * @property {{corners: XY[], level?: string}} [area]
 * @property {string} [edge]
 * @property {{from: Location, to: Location}} [step]
 * @property {string} [station]
 * @property {boolean} [blocked]
 * @property {number} [factor]
 * @property {number} [cost]
 * @property {boolean} [clear]
 * @property {string} [ttl]
 * @property {boolean} [open]
 * @property {boolean} [dormant]
 *
 * @typedef {{edges?: number[], truncated?: boolean, station?: number,
 *     parts?: {edge?: number, from?: number, to?: number}[]}} Cover
 * @typedef {{place?: number, fraction?: number, east?: number, north?: number}} Position
 * @typedef {{message?: string, layers?: string[], viaIndex?: number}} Diagnosis
 *
 * @typedef {object} Grid
 * @property {number} width
 * @property {number} height
 * @property {string} cells
 * @property {string} encoding
 * @property {number} resolution
 * @property {XY} origin
 * @property {number} [yaw]
 *
 * @typedef {object} Graph
 * @property {{id: string, point?: XY, level?: string}[]} [nodes]
 * @property {{id: string, from: string, to: string, locked?: boolean,
 *     curves?: {points: XY[]}[]}[]} [edges]
 * @property {{id: string, nodes: string[], locked?: boolean}[]} [stations]
 *
 * @typedef {object} Route
 * @property {string} outcome
 * @property {number} [cost]
 * @property {number} [bound]
 * @property {string} [algorithm]
 * @property {{expansions?: string, searchTime?: string}} [stats]
 * @property {Diagnosis} [diagnosis]
 * @property {boolean} [commitmentLifted]
 *
 * @typedef {{id?: string, title: string, gridsOnly?: boolean}} Algorithm
 * @typedef {{algorithms: Algorithm[], mayChange?: boolean, isReplica?: boolean}} Hello
 *
 * @typedef {object} Frame
 * @property {string} watch
 * @property {number} frame
 * @property {string} mapRevision
 * @property {{id: number, name: string, outcome?: string, rerouted?: boolean,
 *     way?: number[], endFraction?: number, diagnosis?: Diagnosis, commitmentLifted?: boolean}[]} [plans]
 * @property {string} [ids]
 * @property {string} [places]
 * @property {string} [ahead]
 * @property {string} [fractions]
 * @property {string} [offsets]
 *
 * @typedef {object} Details
 * @property {{position?: Location, goals?: Location[], changes?: Change[],
 *     options?: {vehicle?: {maxSpeed?: number}}}} trip
 * @property {Cover[]} [covers]
 * @property {Position[]} [goalPositions]
 * @property {Position[]} [viaPositions]
 * @property {boolean} [hasStream]
 * @property {string} [misfit]
 * @property {Route} [newest]
 * @property {Route} [replan]
 * @property {string} [replanReason]
 * @property {string} [sinceReplan]
 *
 * @typedef {object} Responses
 * @property {Hello} Hello
 * @property {{maps?: {name: string, sessionCount?: string}[], nextPageToken?: string}} ListMaps
 * @property {{map: {format?: string}, grid?: Grid, graph?: Graph}} GetMap
 * @property {{page: {changes?: Change[], revision: string, nextPageToken?: string}, covers?: Cover[]}} ListChanges
 * @property {{update?: {revision: string, matchedCounts?: string[]}, covers?: Cover[]}} UpdateCosts
 * @property {Frame} Fleet
 * @property {Details} Vehicle
 * @property {{stages: {route: Route, way?: number[]}[], expanded?: string}} Search
 */

export {};
