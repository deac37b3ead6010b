import {usePolled} from "../server/hooks";
import type {Job} from "../server/types";
import {JobCard} from "./JobCard";

export function JobsPage() {
  const {value: jobs, error, refresh} = usePolled<Job[]>("jobs", 1000);
  return (
    <main className="page">
      <h1>Jobs</h1>
      {error && <p className="failure">{error}</p>}
      {!jobs && !error && <p className="hint">Loading…</p>}
      {jobs?.length === 0 && (
        <p className="hint">No jobs yet. Run a graph in the editor, and it will be listed here.</p>
      )}
      {jobs?.map((job) => (
        <JobCard key={job.id} job={job} onChange={refresh} canDelete />
      ))}
    </main>
  );
}
