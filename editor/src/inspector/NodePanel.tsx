import {FileButton} from "../canvas/NodeCard";
import {IconButton} from "../controls/IconButton";
import {Select} from "../controls/Select";
import {TextField} from "../controls/TextField";
import {withField, withSetting} from "../graph/edits";
import {type End, groupNameOf, kernelNameOf, portName, sameEnd, settingsOf} from "../graph/graph";
import {asText, type Json, own} from "../graph/json";
import {describeEnd, type Outline, type Point} from "../graph/outline";
import {useOutlines} from "../state/catalog";
import {connect, disconnect, ungroupSelection} from "../state/commands";
import {setFile} from "../state/files";
import {edit, useFiles, useGraph} from "../state/work";
import {EntryName} from "./EntryName";
import {FilePart} from "./FilePart";
import {KernelEditor} from "./KernelEditor";
import {ParameterControl} from "./ParameterControl";

/** Where an input's data comes from. This is also how arrows are drawn by keyboard. */
function Source({id, point}: {id: number; point: Point}) {
  const [graph, files, outlines] = [useGraph(), useFiles(), useOutlines()];
  const input: End = [id, point.name];
  const arrow = graph.arrows.find((each) => sameEnd(each.input, input));
  const others = [...outlines.values()].filter(({node}) => node.id !== id);
  const ends = others.flatMap(({node, outputs}) => outputs.map(({name}): End => [node.id, name]));

  function choose(port: string) {
    const output = ends.find((end) => portName(end) === port);
    if (output) connect(output, input);
    else disconnect(input);
  }

  return (
    <>
      <div className="field source">
        <span>{point.name}</span>
        <div className="row">
          <Select
            label={`Source of ${point.name}`}
            value={arrow ? portName(arrow.output) : ""}
            options={[["", "a file"], ...ends.map((end) => [portName(end), describeEnd(outlines, end)] as const)]}
            onChange={choose}
          />
          {!arrow && <FileButton end={input} />}
          {!arrow && files.has(portName(input)) && (
            <IconButton
              icon="close"
              label={`Remove the file from ${point.name}`}
              onClick={() => setFile(input, undefined)}
            />
          )}
        </div>
        {point.help && <small>{point.help}</small>}
      </div>
      {!arrow && <FilePart end={input} />}
    </>
  );
}

function Parameters({outline: {node, inputs, parameters}}: {outline: Outline}) {
  const isFed = (name: string) => inputs.some((point) => point.name === name && point.isJoined);
  const settable = parameters.filter(({name}) => !isFed(name));
  const setter = (name: string) => (value: Json | undefined) =>
    edit((work) => withSetting(work, node.id, name, value), `set ${node.id} ${name}`);
  return (
    <>
      {settable.length > 0 && <h3>Parameters</h3>}
      {settable.map((parameter) => (
        <ParameterControl
          key={parameter.name}
          parameter={parameter}
          value={own(settingsOf(node), parameter.name)}
          onChange={setter(parameter.name)}
        />
      ))}
    </>
  );
}

export function NodePanel({outline}: {outline: Outline}) {
  const {node, kind, title, summary, inputs} = outline;
  const rename = (name: string) => edit((work) => withField(work, node.id, "name", name || undefined));
  return (
    <>
      <div className="field">
        <span>Name</span>
        <TextField label="Name of the node" value={asText(node.fields.name)} placeholder={title} onCommit={rename} />
      </div>
      {summary && <p className="hint">{summary}</p>}
      {inputs.length > 0 && <h3>Inputs</h3>}
      {inputs.map((point) => (
        <Source key={point.name} id={node.id} point={point} />
      ))}
      <Parameters outline={outline} />
      {kind === "kernel" && <KernelEditor name={kernelNameOf(node) ?? ""} />}
      {kind === "group" && (
        <>
          <h3>Group</h3>
          <EntryName table="groups" name={groupNameOf(node) ?? ""} />
          <button onClick={ungroupSelection}>Ungroup this node</button>
        </>
      )}
      {kind === "unknown" && <pre className="listing">{JSON.stringify(node.fields, null, 2)}</pre>}
    </>
  );
}
