// The work being edited, and its history.
import {create} from "zustand";
import {emptyWork, portName, type Work} from "../graph/graph";
import {useView} from "./view";

interface History {
  past: Work[];
  work: Work;
  future: Work[];
}

const mostSteps = 200;
const gestureMilliseconds = 1000;

export const useHistory = create<History>(() => ({past: [], work: emptyWork, future: []}));

export const currentWork = () => useHistory.getState().work;
export const useGraph = () => useHistory(({work}) => work.graph);
export const useFiles = () => useHistory(({work}) => work.files);

let last: {gesture?: string; time: number} = {time: 0};

/** Edits of one gesture that follow closely, like a slider's, are undone as one. */
export function edit(change: (work: Work) => Work, gesture?: string): void {
  const {past, work} = useHistory.getState();
  const changed = change(work);
  if (changed === work) return;
  const goesOn = gesture !== undefined && gesture === last.gesture && Date.now() - last.time < gestureMilliseconds;
  last = {gesture, time: Date.now()};
  useHistory.setState({past: goesOn ? past : [...past.slice(-mostSteps), work], work: changed, future: []});
}

// IDs are used again, so what has gone must not stay selected.
useHistory.subscribe(({work: {graph}}, old) => {
  if (graph.nodes === old.work.graph.nodes && graph.arrows === old.work.graph.arrows) return;
  const [ids, heads] = [
    new Set(graph.nodes.map(({id}) => id)),
    new Set(graph.arrows.map(({input}) => portName(input))),
  ];
  const {selection, selectedArrows} = useView.getState();
  const [nodes, arrows] = [
    [...selection].filter((id) => ids.has(id)),
    [...selectedArrows].filter((port) => heads.has(port)),
  ];
  if (nodes.length < selection.size || arrows.length < selectedArrows.size)
    useView.setState({selection: new Set(nodes), selectedArrows: new Set(arrows)});
});

export function startHistory(work: Work): void {
  last = {time: 0};
  useHistory.setState({past: [], work, future: []});
}

export function undo(): void {
  const {past, work, future} = useHistory.getState();
  const earlier = past.at(-1);
  last = {time: 0};
  if (earlier) useHistory.setState({past: past.slice(0, -1), work: earlier, future: [work, ...future]});
}

export function redo(): void {
  const {past, work, future} = useHistory.getState();
  const [later, ...rest] = future;
  last = {time: 0};
  if (later) useHistory.setState({past: [...past, work], work: later, future: rest});
}
