import {useState} from "react";
import {useFileDrop} from "../controls/drop";
import {type Example, examples} from "../gallery/examples";
import {emptyWork} from "../graph/graph";
import {Sketch} from "../preview/Sketch";
import {messageOf, upload} from "../server/api";
import {useCatalog} from "../state/catalog";
import {chooseFile, chooseGraph, replaceWork, startFrom, workFrom} from "../state/files";
import {notify} from "../state/view";

async function openExample({name, graph, files}: Example): Promise<void> {
  const uploads = Object.entries(files()).map(async ([port, file]) => [port, await upload(file)] as const);
  replaceWork(workFrom(name, graph, new Map(await Promise.all(uploads))));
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

export function ExamplesPage() {
  const isReady = useCatalog(({standard}) => standard.size > 0);
  const drop = useFileDrop(isReady ? startFrom : undefined);
  return (
    <main className="page" {...drop}>
      <h1>Build a graph, and watch the data at every node</h1>
      <section className="start">
        <strong>Drop your own file here</strong>
        <p className="hint">A spectrum (mzML, CSV) is denoised, an image blurred, and a molecule (PQR) mapped.</p>
        <p className="row">
          <button className="primary" disabled={!isReady} onClick={() => chooseFile(startFrom)}>
            Choose a file…
          </button>
          <button onClick={chooseGraph}>Open a graph…</button>
          <button onClick={() => replaceWork(emptyWork)}>Start empty</button>
        </p>
      </section>
      <h2>Or try an example, with made-up data</h2>
      <div className="examples">
        {examples.map((example) => (
          <ExampleCard key={example.name} example={example} disabled={!isReady} />
        ))}
      </div>
    </main>
  );
}
