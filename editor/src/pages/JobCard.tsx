import {ActionButton} from "../controls/ActionButton";
import {hasEnded, inEditorsWords, post, remove, resultUrl} from "../server/api";
import type {Job} from "../server/types";

function durationOf({started, ended}: Job): string {
  return started === null || ended === null ? "" : ` in ${(ended - started).toFixed(2)} s`;
}

interface Props {
  job: Job;
  onChange: () => void;
  canDelete?: boolean;
}

/** What was run, and on what. */
function Recipe({job: {inputs, columns, spectra, settings, nodes}}: {job: Job}) {
  const lines = [
    ...inputs.map((word) => `input ${word}`),
    ...columns.map((word) => `columns ${word}`),
    ...spectra.map((word) => `spectrum ${word}`),
    ...settings.map((word) => `set ${word}`),
    ...nodes,
  ];
  return (
    <ul className="recipe">
      {lines.map((line, index) => (
        <li key={index}>{line}</li>
      ))}
    </ul>
  );
}

export function JobCard({job, onChange, canDelete}: Props) {
  return (
    <article className="job" aria-label={`Job ${job.id}`}>
      <header>
        <span className={`state ${job.state}`} role="status">
          {job.state}
        </span>
        <strong>
          {job.title} → {job.outputs.join(", ")}
        </strong>
        {!hasEnded(job) && (
          <ActionButton act={() => post(`jobs/${job.id}/cancel`, "{}").then(onChange)}>Cancel</ActionButton>
        )}
        {hasEnded(job) && canDelete && (
          <ActionButton act={() => remove(`jobs/${job.id}`).then(onChange)}>Delete</ActionButton>
        )}
      </header>
      <small>
        {new Date(job.created * 1000).toLocaleString()}, on {job.device || "the default device"}
        {durationOf(job)}
      </small>
      <Recipe job={job} />
      {!hasEnded(job) && <progress aria-label="Progress" value={job.progress > 0 ? job.progress : undefined} />}
      {job.error && job.state === "failed" && <p className="failure">{inEditorsWords(job.error)}</p>}
      {job.warnings.map((warning, index) => (
        <p key={index} className="warning">
          {inEditorsWords(warning)}
        </p>
      ))}
      {job.state === "done" && (
        <p className="row">
          {job.outputs.map((name, index) => (
            <a key={index} className="button" href={resultUrl(job, index)} download={name}>
              Download {name}
            </a>
          ))}
        </p>
      )}
    </article>
  );
}
