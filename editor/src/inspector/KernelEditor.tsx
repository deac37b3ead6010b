import {useMemo} from "react";
import {IconButton} from "../controls/IconButton";
import {Select} from "../controls/Select";
import {TextField} from "../controls/TextField";
import {withKernel, withPointChanged} from "../graph/edits";
import {asObject, asText, type Json, type JsonObject, withKey} from "../graph/json";
import {baseOf, baseTypes, faultOfName, fieldsOfPoint, freeName, type KernelPoint, pointsOf} from "../graph/kernel";
import {type Role, widths, withPoint} from "../graph/kernel";
import {useVerdict} from "../server/hooks";
import {edit, useGraph} from "../state/work";
import {CodeEditor} from "./CodeEditor";
import {EntryName} from "./EntryName";
import {textOf} from "./numbers";

interface Props {
  name: string;
  kernel: JsonObject;
}

function change(name: string, how: (kernel: JsonObject) => JsonObject, gesture?: string): void {
  edit((work) => withKernel(work, name, how(asObject(work.graph.kernels.get(name)))), gesture);
}

function Default({name, kernel, point}: Props & {point: KernelPoint}) {
  return (
    <TextField
      label={`Default of ${point.name}`}
      value={textOf(fieldsOfPoint(kernel, point).default)}
      faultOf={(text) => (text.trim() && Number.isFinite(Number(text)) ? undefined : "Give a number.")}
      onCommit={(text) => change(name, (old) => withPoint(old, point, {default: Number(text)}))}
    />
  );
}

function PointRow({name, kernel, point}: Props & {point: KernelPoint}) {
  const base = baseOf(point.data);
  const width = point.data.slice(base.length);
  const retype = (data: string) => change(name, (old) => withPoint(old, {...point, data}));
  const rename = (to?: string) => edit((work) => withPointChanged(work, name, point, to));
  return (
    <div className="kernel-point">
      <small>{point.role}</small>
      <TextField
        label={`Name of ${point.name}`}
        value={point.name}
        faultOf={(text) => faultOfName(kernel, text)}
        onCommit={rename}
      />
      <Select label={`Type of ${point.name}`} value={base} options={baseTypes} onChange={(to) => retype(to + width)} />
      {point.role === "parameter" ? (
        <Default {...{name, kernel, point}} />
      ) : (
        <Select
          label={`Width of ${point.name}`}
          value={width}
          options={widths.map((each) => [each, `×${each || 1}`] as const)}
          onChange={(to) => retype(base + to)}
        />
      )}
      <IconButton icon="close" label={`Remove ${point.name}`} onClick={() => rename()} />
    </div>
  );
}

const usualNames: [Role, string][] = [
  ["input", "x"],
  ["output", "y"],
  ["parameter", "gain"],
  ["constant", "k"],
];

function Points({name, kernel}: Props) {
  const isTaken = (word: string) => pointsOf(kernel).some((point) => point.name === word);
  const add = (role: Role, wish: string) =>
    change(name, (old) =>
      withPoint(old, {name: freeName(wish, isTaken), role, data: "float"}, role === "parameter" ? {default: 1} : {}),
    );
  return (
    <>
      {pointsOf(kernel).map((point, index) => (
        <PointRow key={index} {...{name, kernel, point}} />
      ))}
      <div className="row wrapping">
        {usualNames.map(([role, wish]) => (
          <button key={role} onClick={() => add(role, wish)}>
            Add {role}
          </button>
        ))}
      </div>
    </>
  );
}

function workItemsIn(text: string): Json | undefined {
  const items = text.match(/\w+/g)?.map((word) => (/^\d/.test(word) ? Number(word) : word));
  return items?.length === 1 ? items[0] : items;
}

function WorkItems({name, kernel}: Props) {
  const isValid = (text: string) => /^\s*((\d{1,15}|[a-z_]\w*)\s*(,\s*|$)){0,3}$/i.test(text);
  return (
    <div className="field">
      <span>Work-items</span>
      <TextField
        label="Work-items"
        value={textOf(kernel.workitems ?? undefined)}
        placeholder="one for each element"
        faultOf={(text) => (isValid(text) ? undefined : "Give a count, or a width and a height.")}
        onCommit={(text) => change(name, (old) => withKey(old, "workitems", workItemsIn(text)))}
      />
      <small>a count, or width, height; each a number or a parameter</small>
    </div>
  );
}

/** The kernel is checked alone, so that a fault elsewhere in the graph does not hide its own. */
function Code({name, kernel}: Props) {
  const question = JSON.stringify({program: {kernels: {[name]: kernel}, nodes: [[0, {kernel: name}]]}});
  const {value, diagnostics, isBusy, error} = useVerdict(question, 250);
  const inBody = useMemo(() => diagnostics.filter(({part}) => part === "body"), [diagnostics]);
  const inExtra = useMemo(() => diagnostics.filter(({part}) => part === "extra"), [diagnostics]);
  const writer = (part: string) => (text: string) => change(name, (old) => ({...old, [part]: text}), `${part} ${name}`);
  const verdict = !value
    ? (error ?? "It cannot be checked without the server.")
    : value.valid
      ? "It compiles."
      : "It does not compile.";
  return (
    <>
      <CodeEditor label="Body" text={asText(kernel.body)} diagnostics={inBody} onChange={writer("body")} />
      <p className={value?.valid === false && !isBusy ? "verdict bad" : "verdict"} role="status">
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
  const kernel = asObject(useGraph().kernels.get(name));
  return (
    <>
      <h3>Kernel</h3>
      <EntryName table="kernels" name={name} />
      <Code name={name} kernel={kernel} />
      <h3>Points, parameters and constants</h3>
      <Points name={name} kernel={kernel} />
      <WorkItems name={name} kernel={kernel} />
    </>
  );
}
