import {useCallback, useState} from "react";
import {useFileDrop} from "../controls/drop";
import {IconButton} from "../controls/IconButton";
import {Select} from "../controls/Select";
import {type End, portName} from "../graph/graph";
import {describeEnd, findPoint} from "../graph/outline";
import {FilePart} from "../inspector/FilePart";
import type {Preview} from "../server/types";
import {useOutlines} from "../state/catalog";
import {chooseFile, giveFile} from "../state/files";
import {useView} from "../state/view";
import {useFiles} from "../state/work";
import {Choosers} from "./Choosers";
import {LinePlot, type Range} from "./LinePlot";
import {PictureView} from "./PictureView";
import {TableView} from "./TableView";
import {describeArray, type Options, usePreview} from "./usePreview";

const unzoomed = {from: undefined, to: undefined, box: undefined};

function Content({preview, change}: {preview: Preview; change: (options: Options) => void}) {
  const zoomLine = useCallback((range: Range | undefined) => change(range ?? unzoomed), [change]);
  if (preview.view === "line" && preview.x.length > 0) return <LinePlot line={preview} onZoom={zoomLine} />;
  if (preview.view === "line" || preview.shape.includes(0)) return <p className="empty">The array is empty.</p>;
  return preview.view === "image" ? (
    <PictureView picture={preview} onZoom={(box) => change({box})} />
  ) : (
    <TableView table={preview} />
  );
}

function warningsOf(preview: Preview): string[] {
  if (preview.view !== "line") return preview.warnings;
  const count = (number: number, what: string) =>
    number > 0 ? [`${number} of the values ${number === 1 ? "is" : "are"} ${what}, and not drawn`] : [];
  return [...preview.warnings, ...count(preview.infinities, "infinite"), ...count(preview.nans, "NaN")];
}

function FileRequest({end}: {end: End}) {
  const outlines = useOutlines();
  const isUploading = useView((view) => view.uploading.has(portName(end)));
  const give = (file: File) => giveFile(end, file);
  return (
    <div className="empty" {...useFileDrop(give)}>
      <p>{isUploading ? "Uploading…" : `The input ${describeEnd(outlines, end)} needs a file or an arrow.`}</p>
      {!isUploading && <button onClick={() => chooseFile(give)}>Choose a file…</button>}
    </div>
  );
}

function PinButton() {
  const isPinned = useView((view) => view.isPinned);
  const toggle = () => useView.setState({isPinned: !isPinned});
  return <IconButton icon="pin" label="Keep this output while selecting others" pressed={isPinned} onClick={toggle} />;
}

/** A fault may lie in the part of a file that was taken, so those choices come with it. */
function Failure({error, given, onReset}: {error: string; given: End[]; onReset?: () => void}) {
  return (
    <div className="mending">
      <p className="failure">{error}</p>
      {given.map((end) => (
        <FilePart key={portName(end)} end={end} />
      ))}
      {onReset && <button onClick={onReset}>Show it in the usual way</button>}
    </div>
  );
}

function Watched({end}: {end: End}) {
  const usual = {view: "auto", before: true};
  const [options, setOptions] = useState<Options>(usual);
  const change = useCallback((changes: Options) => setOptions((old) => ({...old, ...changes})), []);
  const {value, error, isBusy, isStale, given, missing} = usePreview(end, {
    size: Math.round(innerWidth / 2),
    values: true,
    ...options,
  });
  const outlines = useOutlines();
  const isUsual = options.view === "auto" && !options.colours;
  return (
    <>
      <header>
        <strong>{describeEnd(outlines, end)}</strong>
        <span className="hint">{value && describeArray(value)}</span>
        {isStale && <span className="busy">{isBusy ? "computing…" : "out of date"}</span>}
        {(options.from !== undefined || options.box) && <button onClick={() => change(unzoomed)}>Reset zoom</button>}
        <Select
          label="View"
          value={options.view ?? ""}
          options={["auto", "line", "image", "table"]}
          onChange={(view) => change({view})}
        />
        <PinButton />
      </header>
      {value && <Choosers preview={value} options={options} change={change} />}
      <div className="content" aria-busy={isStale}>
        {missing[0] && <FileRequest end={missing[0]} />}
        {value && <Content preview={value} change={change} />}
        {error && <Failure error={error} given={given} onReset={isUsual ? undefined : () => setOptions(usual)} />}
      </div>
      {value &&
        warningsOf(value).map((warning, index) => (
          <p key={index} className="warning">
            {warning}
          </p>
        ))}
    </>
  );
}

export function PreviewPanel() {
  const watched = useView((view) => view.watched);
  const [outlines, files] = [useOutlines(), useFiles()];
  if (!watched || !findPoint(outlines, "outputs", watched))
    return <p className="empty">Select a node to see its data.</p>;
  // A zoomed range means nothing for another output or other data.
  return (
    <Watched
      key={[portName(watched), ...[...files.values()].map((file) => `${file.id} ${file.columns}`)].join()}
      end={watched}
    />
  );
}
