import {useState} from "react";
import {create} from "zustand";
import {Select} from "../controls/Select";
import {type End, portName, type Work} from "../graph/graph";
import {describeEnd, freeEnds} from "../graph/outline";
import {taskFor} from "../graph/requests";
import {JobCard} from "../pages/JobCard";
import {hasEnded, messageOf, post} from "../server/api";
import {usePolled} from "../server/hooks";
import type {Device, Job} from "../server/types";
import {useOutlines} from "../state/catalog";
import {useView} from "../state/view";
import {useFiles, useGraph} from "../state/work";

const formats = ["npy", "csv", "tsv", "png", "jpg", "svg", "mzML", "dx", "npz", "bin"];

// Outside the panel, so that the choices outlast a look at another tab.
const useChoices = create(() => ({devices: [] as string[], formats: new Map<string, string>()}));

/** What went in is likely to be wanted back, and NumPy's format holds anything. */
function usualFormat(files: Work["files"], [, point]: End, outputs: number): string {
  const names = [...files.values()].map((file) => file.name);
  const name = names.length === 1 && outputs === 1 ? (names[0] ?? "") : "";
  if (point === "peaks" || /\.csv$/i.test(name)) return "csv";
  if (point === "denoised" && /\.mzml(\.gz)?$/i.test(name)) return "mzML";
  return point === "blurred" && /\.(png|jpe?g)$/i.test(name) ? "png" : "npy";
}

function useOutputs() {
  const [files, outlines, chosen] = [useFiles(), useOutlines(), useChoices((choices) => choices.formats)];
  const ends = freeEnds(outlines.values(), "outputs");
  return ends.map((end) => {
    const port = portName(end);
    const format = chosen.get(port) ?? usualFormat(files, end, ends.length);
    const stem = ends.filter(([, point]) => point === end[1]).length > 1 ? `${end[1]}-${end[0]}` : end[1];
    return {port, format, name: `${stem}.${format}`};
  });
}

const always = () => true;

function DeviceChoice() {
  const {value: devices, error} = usePolled<Device[]>("devices", 2000, always);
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

function OutputChoice({port, format}: {port: string; format: string}) {
  const choose = (to: string) => useChoices.setState((old) => ({formats: new Map(old.formats).set(port, to)}));
  return (
    <div className="field">
      <span>{port}</span>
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
  const outlines = useOutlines();
  const {program, inputs, missing} = taskFor(useGraph(), useFiles(), outlines);
  const outputs = useOutputs();
  const jobId = useView((view) => view.jobId);
  const [submission, setSubmission] = useState<{isBusy?: boolean; error?: string}>({});

  async function start() {
    const device = useChoices.getState().devices.join(",") || undefined;
    const request = {program, inputs, outputs: outputs.map(({port, name}) => ({port, name})), device};
    setSubmission({isBusy: true});
    useView.setState({jobId: undefined});
    try {
      useView.setState({jobId: (await post<Job>("jobs", JSON.stringify(request))).id});
      setSubmission({});
    } catch (error) {
      setSubmission({error: messageOf(error)});
    }
  }

  if (outputs.length === 0) return <p className="hint">There is no free output to compute. Add a node.</p>;
  return (
    <>
      <h3>Outputs</h3>
      {outputs.map(({port, format}) => (
        <OutputChoice key={port} port={port} format={format} />
      ))}
      <DeviceChoice />
      {missing[0] && <p className="warning">The input {describeEnd(outlines, missing[0])} needs a file or an arrow.</p>}
      <button className="primary" disabled={missing.length > 0 || submission.isBusy} onClick={start}>
        Start the job
      </button>
      {submission.error && <p className="failure">{submission.error}</p>}
      {jobId && <FollowedJob key={jobId} id={jobId} />}
    </>
  );
}
