import {create} from "zustand";
import {ActionButton} from "../controls/ActionButton";
import {Select} from "../controls/Select";
import {partOf, portName, upstreamOf} from "../graph/graph";
import {describeEnd, freeEnds} from "../graph/outline";
import {planFor} from "../graph/requests";
import {JobCard} from "../pages/JobCard";
import {hasEnded, post} from "../server/api";
import {once, usePolled} from "../server/hooks";
import type {Device, Job} from "../server/types";
import {useOutlines} from "../state/catalog";
import {useView} from "../state/view";
import {currentWork, useFiles, useGraph} from "../state/work";

// Outside the panel, so that the choice outlasts a look at another tab.
const useChoices = create(() => ({devices: [] as string[]}));

/** The free outputs that have all their files. A chosen format holds only while the same ones are on offer. */
function useOutputs() {
  const [inferred, chosen] = [useView((view) => view.inferred), useView((view) => view.formats)];
  const ends = freeEnds(useOutlines().values(), "outputs").filter((end) => inferred?.[portName(end)]);
  return ends.map((end) => {
    const port = portName(end);
    const formats = inferred?.[port]?.formats ?? [];
    const choice = `${port} ${formats.join()}`;
    const format = chosen.get(choice) ?? formats[0] ?? "";
    const stem = end[1].replace(/^[\d.]+/, "");
    const isShared = ends.filter(([, point]) => point.replace(/^[\d.]+/, "") === stem).length > 1;
    return {end, port, formats, choice, format, name: `${isShared ? port.replaceAll(".", "-") : stem}.${format}`};
  });
}

function DeviceChoice() {
  const {value: devices, error} = usePolled<Device[]>("devices", 2000, once);
  const chosen = useChoices((choices) => choices.devices);
  const toggle = (name: string) =>
    useChoices.setState({devices: chosen.includes(name) ? chosen.filter((each) => each !== name) : [...chosen, name]});
  return (
    <>
      <h3>Devices</h3>
      {devices?.map(({name, available, description}) => (
        <label key={name} className="device" title={description}>
          <input
            type="checkbox"
            aria-label={name}
            disabled={!available}
            checked={chosen.includes(name)}
            onChange={() => toggle(name)}
          />
          {name}
          <small>{available ? description : "unavailable"}</small>
        </label>
      ))}
      <p className="hint">
        {error ?? (devices ? "Several share the job. With none ticked, the server chooses." : "Loading…")}
      </p>
    </>
  );
}

function OutputChoice({end, port, formats, choice, format}: ReturnType<typeof useOutputs>[number]) {
  const choose = (to: string) => useView.setState((old) => ({formats: new Map(old.formats).set(choice, to)}));
  return (
    <div className="field wide">
      <span>{describeEnd(useOutlines(), end)}</span>
      <Select label={`Format of ${port}`} value={format} options={formats} onChange={choose} />
    </div>
  );
}

function FollowedJob({id}: {id: string}) {
  const {value: job, error, refresh} = usePolled<Job>(`jobs/${id}`, 250, hasEnded);
  if (error) return <p className="failure">{error}</p>;
  return job && <JobCard job={job} onChange={refresh} />;
}

export function RunPanel() {
  const [graph, files, outlines, outputs] = [useGraph(), useFiles(), useOutlines(), useOutputs()];
  const [job, problems, isChecked] = [
    useView((view) => view.job),
    useView((view) => view.problems),
    useView((view) => !!view.inferred),
  ];
  const [missing] = planFor(graph, files, outlines).missing;
  const ready = missing
    ? partOf(
        graph,
        upstreamOf(
          graph,
          outputs.map(({end}) => end[0]),
        ),
      )
    : graph;
  const work = {...planFor(ready, files, outlines).task, outputs: outputs.map(({port, name}) => ({port, name}))};
  const request = JSON.stringify(work);

  async function start() {
    const device = useChoices.getState().devices.join(",") || undefined;
    const {id} = await post<Job>("jobs", JSON.stringify({...work, title: currentWork().name, device}));
    useView.setState({job: {id, request}});
  }

  if (graph.nodes.length === 0) return <p className="hint">There is nothing to compute. Add a node.</p>;
  return (
    <>
      <h3>Outputs</h3>
      {!isChecked && <p className="busy">checking…</p>}
      {outputs.map((output) => (
        <OutputChoice key={output.port} {...output} />
      ))}
      <DeviceChoice />
      {missing && (
        <p className="warning">
          The input {describeEnd(outlines, missing)} needs a file or an arrow.{" "}
          {outputs.length > 0 && "What depends on it is left out."}
        </p>
      )}
      {isChecked && problems.length > 0 && <p className="warning">Mend the problem that is listed under the canvas.</p>}
      <ActionButton className="primary" disabled={outputs.length === 0 || problems.length > 0} act={start}>
        Start the job
      </ActionButton>
      {job?.request === request && <FollowedJob key={job.id} id={job.id} />}
      {job && job.request !== request && isChecked && (
        <p className="hint">
          The work has changed since the last job, which is under <a href="#jobs">Jobs</a>.
        </p>
      )}
    </>
  );
}
