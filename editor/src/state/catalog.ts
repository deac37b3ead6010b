// What the server has told of the programs that nodes can be.
import {create} from "zustand";
import {type End, type Graph, portName} from "../graph/graph";
import {isObject, type Json} from "../graph/json";
import {type Catalog, outlineGraph, type Outlines} from "../graph/outline";
import {get, post} from "../server/api";
import type {Description, Verdict} from "../server/types";
import {currentWork, useGraph} from "./work";

export const useCatalog = create<Catalog>(() => ({standard: new Map(), saved: new Map(), seenTypes: new Map()}));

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

async function describeSaved(program: Json): Promise<void> {
  const verdict = await post<Verdict>("check", JSON.stringify({program: {nodes: [[0, {program}]]}}));
  if (!verdict.valid) return;
  const unprefixed = <Item extends {name: string}>(item: Item) => ({...item, name: item.name.replace(/^0\./, "")});
  const description = {
    name: "saved program",
    summary: "A program saved from C++",
    inputs: verdict.inputs.map(unprefixed),
    outputs: verdict.outputs.map(unprefixed),
    parameters: verdict.parameters.map(unprefixed),
  };
  useCatalog.setState(({saved}) => ({saved: new Map(saved).set(program, description)}));
}

export function describeSavedPrograms(graph: Graph): void {
  for (const program of graph.nodes.map((node) => node.fields.program)) {
    if (!isObject(program) || asked.has(program)) continue;
    asked.add(program);
    describeSaved(program).catch(() => asked.delete(program));
  }
}

export function noteType(end: End, type: string): void {
  const {seenTypes} = useCatalog.getState();
  if (currentOutlines().get(end[0])?.kind !== "program" || seenTypes.get(portName(end)) === type) return;
  useCatalog.setState({seenTypes: new Map(seenTypes).set(portName(end), type)});
}

export function forgetTypes(isMeant: (id: number) => boolean): void {
  useCatalog.setState(({seenTypes}) => ({
    seenTypes: new Map([...seenTypes].filter(([port]) => !isMeant(parseInt(port)))),
  }));
}
