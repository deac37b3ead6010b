import {useState} from "react";
import {useFileDrop} from "../controls/drop";
import {IconButton} from "../controls/IconButton";
import {Select} from "../controls/Select";
import {type End, portName} from "../graph/graph";
import {describeEnd, findPoint} from "../graph/outline";
import type {Picture, Preview, Table} from "../server/types";
import {useOutlines} from "../state/catalog";
import {chooseFile, giveFile} from "../state/files";
import {useView} from "../state/view";
import {useFiles} from "../state/work";
import {LinePlot, type Range} from "./LinePlot";
import {heatGradient} from "./paint";
import {Sketch} from "./Sketch";
import {describeArray, formatNumber, usePreview} from "./usePreview";

function PictureView({picture}: {picture: Picture}) {
  const isHeat = picture.channels === 1;
  return (
    <div className="picture" role="img" aria-label={isHeat ? "Heat map" : "Image"}>
      <Sketch drawing={picture} />
      {isHeat && (
        <div className="scale" style={{borderImageSource: heatGradient}}>
          <span>{formatNumber(picture.most)}</span>
          <span>{formatNumber(picture.least)}</span>
        </div>
      )}
    </div>
  );
}

function TableView({table}: {table: Table}) {
  return (
    <div className="values" tabIndex={0}>
      <table>
        <tbody>
          {table.rows.map((row, index) => (
            <tr key={index}>
              <th scope="row">{index}</th>
              {row.map((value, column) => (
                <td key={column}>{formatNumber(value)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Content({preview, onZoom}: {preview: Preview; onZoom: (range: Range | undefined) => void}) {
  if (preview.shape.includes(0)) return <p className="empty">The array is empty.</p>;
  if (preview.view === "line") return <LinePlot line={preview} onZoom={onZoom} />;
  return preview.view === "image" ? <PictureView picture={preview} /> : <TableView table={preview} />;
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

function Watched({end}: {end: End}) {
  const [view, setView] = useState("auto");
  const [range, setRange] = useState<Range>();
  const {value, error, isBusy, missing} = usePreview(end, {size: 1000, view, ...range});
  const outlines = useOutlines();
  const columns = value?.view === "table" ? findPoint(outlines, "outputs", end)?.help : undefined;
  return (
    <>
      <header>
        <strong>{describeEnd(outlines, end)}</strong>
        <span className="hint">{[value && describeArray(value), columns].filter(Boolean).join(" · ")}</span>
        {isBusy && <span className="busy">computing…</span>}
        {range && <button onClick={() => setRange(undefined)}>Reset zoom</button>}
        <Select label="View" value={view} options={["auto", "line", "image", "table"]} onChange={setView} />
        <PinButton />
      </header>
      <div className="content" aria-busy={isBusy}>
        {missing[0] && <FileRequest end={missing[0]} />}
        {value && <Content preview={value} onZoom={setRange} />}
        {error && <p className="failure">{error}</p>}
      </div>
      {value?.warnings.map((warning, index) => (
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
  return <Watched key={[portName(watched), ...[...files.values()].map((file) => file.id)].join()} end={watched} />;
}
