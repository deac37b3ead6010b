import {useMemo} from "react";
import {IconButton} from "../controls/IconButton";
import {Select} from "../controls/Select";
import {TextField} from "../controls/TextField";
import {withKernel, withKernelRenamed, withPointChanged} from "../graph/edits";
import {kernelNameOf} from "../graph/graph";
import {asObject, asText, type JsonObject, withKey} from "../graph/json";
import {baseOf, baseTypes, freeName, isIdentifier, type KernelPoint, pointsOf, type Role} from "../graph/kernel";
import {widths, withPoint} from "../graph/kernel";
import {useDiagnostics} from "../server/hooks";
import {edit, useGraph} from "../state/work";
import {CodeEditor} from "./CodeEditor";
import {textOf} from "./numbers";

interface Props {
  name: string;
  kernel: JsonObject;
}

function change(name: string, how: (kernel: JsonObject) => JsonObject, gesture?: string): void {
  edit((work) => withKernel(work, name, how(asObject(work.graph.kernels.get(name)))), gesture);
}

const hasPoint = (kernel: JsonObject, name: string) => pointsOf(kernel).some((point) => point.name === name);

function PointRow({name, kernel, point}: Props & {point: KernelPoint}) {
  const base = baseOf(point.data);
  const width = point.data.slice(base.length);
  const retype = (data: string) => change(name, (old) => withPoint(old, {...point, data}));
  const rename = (to?: string) => edit((work) => withPointChanged(work, name, point, to));
  function faultOf(text: string) {
    if (!isIdentifier(text)) return "Use letters, digits and _.";
    return hasPoint(kernel, text) ? "That name is taken." : undefined;
  }
  return (
    <div className="kernel-point">
      <small>{point.role}</small>
      <TextField label={`Name of ${point.name}`} value={point.name} faultOf={faultOf} onCommit={rename} />
      <Select label={`Type of ${point.name}`} value={base} options={baseTypes} onChange={(to) => retype(to + width)} />
      <Select
        label={`Width of ${point.name}`}
        value={width}
        options={widths.map((each) => [each, `×${each || 1}`] as const)}
        onChange={(to) => retype(base + to)}
      />
      <IconButton icon="close" label={`Remove ${point.name}`} onClick={() => rename()} />
    </div>
  );
}

const usualNames: [Role, string][] = [
  ["input", "x"],
  ["output", "y"],
  ["constant", "k"],
];

function Points({name, kernel}: Props) {
  const add = (role: Role, wish: string) =>
    change(name, (old) => withPoint(old, {name: freeName(wish, (each) => hasPoint(old, each)), role, data: "float"}));
  return (
    <>
      {pointsOf(kernel).map((point, index) => (
        <PointRow key={index} {...{name, kernel, point}} />
      ))}
      <div className="row">
        {usualNames.map(([role, wish]) => (
          <button key={role} onClick={() => add(role, wish)}>
            Add {role}
          </button>
        ))}
      </div>
    </>
  );
}

function WorkItems({name, kernel}: Props) {
  return (
    <div className="field">
      <span>Work-items</span>
      <TextField
        label="Work-items"
        value={textOf(kernel.workitems ?? undefined)}
        placeholder="one for each element"
        faultOf={(text) => (/^\d{0,15}$/.test(text) ? undefined : "Give a whole number.")}
        onCommit={(text) => change(name, (old) => withKey(old, "workitems", text ? Number(text) : undefined))}
      />
    </div>
  );
}

/** The kernel is checked alone, so that a fault elsewhere in the graph does not hide its own. */
function Code({name, kernel}: Props) {
  const question = JSON.stringify({program: {kernels: {[name]: kernel}, nodes: [[0, {kernel: name}]]}});
  const {diagnostics, isValid, isBusy, error} = useDiagnostics(question, 250);
  const inBody = useMemo(() => diagnostics.filter(({part}) => part === "body"), [diagnostics]);
  const inExtra = useMemo(() => diagnostics.filter(({part}) => part === "extra"), [diagnostics]);
  const writer = (part: string) => (text: string) => change(name, (old) => ({...old, [part]: text}), `${part} ${name}`);
  const verdict = isValid === undefined ? (error ?? "") : isValid ? "It compiles." : "It does not compile.";
  return (
    <>
      <CodeEditor label="Body" text={asText(kernel.body)} diagnostics={inBody} onChange={writer("body")} />
      <p className={isValid === false && !isBusy ? "verdict bad" : "verdict"} role="status">
        {isBusy ? "Checking…" : verdict}
      </p>
      <details open={kernel.extra ? true : undefined}>
        <summary>Functions and tables for the body</summary>
        <CodeEditor label="Extra" text={asText(kernel.extra)} diagnostics={inExtra} onChange={writer("extra")} />
      </details>
    </>
  );
}

export function KernelEditor({name}: {name: string}) {
  const graph = useGraph();
  const kernel = asObject(graph.kernels.get(name));
  const users = graph.nodes.filter((node) => kernelNameOf(node) === name).length;
  const faultOf = (text: string) =>
    !text ? "Give a name." : graph.kernels.has(text) ? "That name is taken." : undefined;
  const rename = (to: string) => edit((work) => withKernelRenamed(work, name, to));
  return (
    <>
      <h3>Kernel</h3>
      <div className="field">
        <span>Name</span>
        <TextField label="Name of the kernel" value={name} faultOf={faultOf} onCommit={rename} />
        {users > 1 && <small>{users} nodes have this kernel, and all change with it.</small>}
      </div>
      <Code name={name} kernel={kernel} />
      <h3>Points and constants</h3>
      <Points name={name} kernel={kernel} />
      <WorkItems name={name} kernel={kernel} />
    </>
  );
}
