import {TextField} from "../controls/TextField";
import {type Table, withEntryRenamed} from "../graph/edits";
import {kernelNameOf} from "../graph/graph";
import {edit, useGraph} from "../state/work";

/** The name of a kernel or a group. */
export function EntryName({table, name}: {table: Table; name: string}) {
  const graph = useGraph();
  const users = table === "kernels" ? graph.nodes.filter((node) => kernelNameOf(node) === name).length : 0;
  const faultOf = (text: string) =>
    !text ? "Give a name." : graph[table].has(text) ? "That name is taken." : undefined;
  const rename = (to: string) => edit((work) => withEntryRenamed(work, table, name, to));
  return (
    <div className="field">
      <span>Name</span>
      <TextField
        label={`Name of the ${table === "kernels" ? "kernel" : "group"}`}
        value={name}
        faultOf={faultOf}
        onCommit={rename}
      />
      {users > 1 && <small>{users} nodes have this kernel, and all change with it.</small>}
    </div>
  );
}
