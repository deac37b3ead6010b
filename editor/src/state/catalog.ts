// What the server has told of the programs that nodes can be.
import {create} from "zustand";
import {type Graph, groupNameOf} from "../graph/graph";
import {isObject, type JsonObject} from "../graph/json";
import {type Catalog, contentOf, outlineGraph, type Outlines} from "../graph/outline";
import {get, post} from "../server/api";
import type {Description, Inferred, Verdict} from "../server/types";
import {currentWork, useGraph} from "./work";

export const useCatalog = create<Catalog>(() => ({standard: new Map(), described: new Map(), types: new Map()}));

let memo: {graph: Graph; catalog: Catalog; outlines: Outlines} | undefined;

function outlinesOf(graph: Graph, catalog: Catalog): Outlines {
  if (memo?.graph !== graph || memo.catalog !== catalog)
    memo = {graph, catalog, outlines: outlineGraph(graph, catalog)};
  return memo.outlines;
}

export const useOutlines = () => outlinesOf(useGraph(), useCatalog());
export const currentOutlines = () => outlinesOf(currentWork().graph, useCatalog.getState());

export async function loadStandardPrograms(): Promise<void> {
  const programs = await get<Description[]>("standard-programs");
  useCatalog.setState({standard: new Map(programs.map((program) => [program.name, program]))});
}

const asked = new WeakSet<object>();

async function describe(content: JsonObject, isGroup: boolean): Promise<void> {
  const program = isGroup
    ? {groups: {group: content}, nodes: [[0, {group: "group"}]]}
    : {nodes: [[0, {program: content}]]};
  const {inputs, outputs = [], parameters = []} = await post<Verdict>("check", JSON.stringify({program}));
  if (!inputs) return;
  const unprefixed = <Item extends {name: string}>(item: Item) => ({...item, name: item.name.replace(/^0\./, "")});
  const description = {
    name: "saved program",
    summary: isGroup ? "A group of nodes" : "A function saved from Python or C++",
    inputs: inputs.map(unprefixed),
    outputs: outputs.map(unprefixed),
    parameters: parameters.map(unprefixed),
  };
  useCatalog.setState(({described}) => ({described: new Map(described).set(content, description)}));
}

/** Asks for the ports of the saved programs and groups that are new. */
export function describeContents(graph: Graph): void {
  for (const node of graph.nodes) {
    const content = contentOf(graph, node);
    if (!isObject(content) || asked.has(content)) continue;
    asked.add(content);
    describe(content, groupNameOf(node) !== undefined).catch(() => asked.delete(content));
  }
}

export function noteTypes(points: Record<string, Inferred>): void {
  const types = new Map(Object.entries(points).map(([port, {type}]) => [port, type]));
  if (String([...types]) !== String([...useCatalog.getState().types])) useCatalog.setState({types});
}
