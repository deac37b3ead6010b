// What is shown of the work. None of it is saved in the graph or undone.
import {create} from "zustand";
import type {End} from "../graph/graph";
import type {Diagnostic, Inferred} from "../server/types";

export type Tab = "node" | "compiled" | "run";

interface View {
  selection: ReadonlySet<number>;
  /** Each by the port at its head. */
  selectedArrows: ReadonlySet<string>;
  /** The output in the large preview. It follows the selection unless it is pinned. */
  watched?: End;
  isPinned: boolean;
  tab: Tab;
  theme?: "light" | "dark";
  showsThumbnails: boolean;
  /** Counts the requests to bring the whole graph into sight. */
  fits: number;
  /** Counts the graphs opened, so that no view carries its state from one to the next. */
  openings: number;
  problems: Diagnostic[];
  /** By port. It is unset while the graph, as it is now, has not been checked. */
  inferred?: Record<string, Inferred>;
  fused: number[][];
  uploading: ReadonlySet<string>;
  /** The formats that the user has chosen, by output and input files. */
  formats: ReadonlyMap<string, string>;
  /** The last job that was started, and the request that it answers. */
  job?: {id: string; request: string};
  notice?: {text: string};
}

export const useView = create<View>(() => ({
  selection: new Set(),
  selectedArrows: new Set(),
  formats: new Map(),
  isPinned: false,
  tab: "node",
  showsThumbnails: true,
  fits: 0,
  openings: 0,
  problems: [],
  fused: [],
  uploading: new Set(),
}));

export const notify = (text: string) => useView.setState({notice: {text}});
export const fitView = () => useView.setState(({fits}) => ({fits: fits + 1}));
export const showTab = (tab: Tab) => useView.setState({tab});
export const showEditor = () => location.assign("#editor");
