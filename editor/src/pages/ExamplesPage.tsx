import {useState} from "react";
import {useFileDrop} from "../controls/drop";
import {type Example, examples} from "../gallery/examples";
import {emptyWork} from "../graph/graph";
import {Sketch} from "../preview/Sketch";
import {messageOf, upload} from "../server/api";
import {usePolled} from "../server/hooks";
import type {Revision} from "../server/types";
import {useCatalog} from "../state/catalog";
import {chooseFile, chooseGraph, openWork, startFrom} from "../state/files";
import {workFrom} from "../state/saving";
import {notify, useView} from "../state/view";
import {GraphCard} from "./GraphsPage";

async function openExample({name, graph, files}: Example): Promise<void> {
  const uploads = Object.entries(files()).map(async ([port, file]) => [port, await upload(file)] as const);
  openWork(workFrom(name, graph, new Map(await Promise.all(uploads))));
}

function ExampleCard({example, disabled}: {example: Example; disabled: boolean}) {
  const [cover] = useState(example.cover);
  const [isBusy, setBusy] = useState(false);
  function open() {
    setBusy(true);
    openExample(example)
      .catch((error: unknown) => notify(`The example was not opened: ${messageOf(error)}`))
      .finally(() => setBusy(false));
  }
  return (
    <button className="example" disabled={disabled || isBusy} onClick={open}>
      <Sketch drawing={cover} />
      <strong>{example.title}</strong>
      <span>{isBusy ? "Making its data…" : example.summary}</span>
    </button>
  );
}

function RecentGraphs() {
  const {value: graphs = [], refresh} = usePolled<Revision[]>("graphs", 2000);
  return (
    <>
      {graphs.length > 0 && <h2>Go on with a graph</h2>}
      {graphs.slice(0, 2).map((graph) => (
        <GraphCard key={graph.id} graph={graph} onChange={refresh} />
      ))}
    </>
  );
}

export function ExamplesPage() {
  const isUploading = useView(({uploading}) => uploading.has(""));
  const isReady = useCatalog(({standard}) => standard.size > 0);
  const drop = useFileDrop(isReady ? startFrom : undefined);
  return (
    <main className="page" {...drop}>
      <h1>Build a graph, and watch the data at every node</h1>
      <section className="start">
        <strong>{isUploading ? "Uploading…" : "Drop your own file here"}</strong>
        <p className="hint">A spectrum (mzML, CSV) is denoised, an image blurred, and a molecule (PQR) mapped.</p>
        <p className="row">
          <button className="primary" disabled={!isReady} onClick={() => chooseFile(startFrom)}>
            Choose a file…
          </button>
          <button onClick={() => chooseGraph()}>Open a graph…</button>
          <button onClick={() => openWork(emptyWork)}>Start empty</button>
        </p>
      </section>
      <h2>Or try an example, with made-up data</h2>
      <div className="examples">
        {examples.map((example) => (
          <ExampleCard key={example.name} example={example} disabled={!isReady} />
        ))}
      </div>
      <RecentGraphs />
    </main>
  );
}
