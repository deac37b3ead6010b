import {hasEnded, messageOf, post, remove, resultUrl} from "../server/api";
import type {Job} from "../server/types";
import {notify} from "../state/view";

function durationOf({started, ended}: Job): string {
  return started === null || ended === null ? "" : ` in ${(ended - started).toFixed(2)} s`;
}

interface Props {
  job: Job;
  onChange: () => void;
  canDelete?: boolean;
}

export function JobCard({job, onChange, canDelete}: Props) {
  const act = (request: Promise<unknown>) => request.then(onChange, (error: unknown) => notify(messageOf(error)));
  return (
    <article className="job" aria-label={`Job ${job.id}`}>
      <header>
        <span className={`state ${job.state}`} role="status">
          {job.state}
        </span>
        <strong>{job.outputs.join(", ")}</strong>
        {!hasEnded(job) && <button onClick={() => act(post(`jobs/${job.id}/cancel`, "{}"))}>Cancel</button>}
        {hasEnded(job) && canDelete && <button onClick={() => act(remove(`jobs/${job.id}`))}>Delete</button>}
      </header>
      <small>
        {new Date(job.created * 1000).toLocaleString()}, on {job.device || "the default device"}
        {durationOf(job)}
      </small>
      {!hasEnded(job) && <progress aria-label="Progress" value={job.progress > 0 ? job.progress : undefined} />}
      {job.error && job.state === "failed" && <p className="failure">{job.error}</p>}
      {job.warnings.map((warning, index) => (
        <p key={index} className="warning">
          {warning}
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
