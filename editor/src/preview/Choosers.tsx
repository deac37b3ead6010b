// The controls for which part of an array the large preview shows, and how.
import {IconButton} from "../controls/IconButton";
import {Select} from "../controls/Select";
import {TextField} from "../controls/TextField";
import type {Picture, Preview, Spectrum} from "../server/types";
import {formatNumber, type Options} from "./usePreview";

interface Props {
  options: Options;
  change: (options: Options) => void;
}

function SpectrumChooser({spectrum: {index, id, ms_level, retention_time}, change}: Props & {spectrum: Spectrum}) {
  const show = (spectrum: number, is_backwards = false) => change({spectrum, is_backwards});
  const facts = [
    id,
    ms_level && `MS${ms_level}`,
    retention_time !== undefined && `${formatNumber(retention_time, 5)} s`,
  ];
  return (
    <div className="row">
      spectrum
      <IconButton icon="previous" label="Show the previous spectrum" onClick={() => show(index - 1, true)} />
      <TextField
        label="Spectrum shown"
        value={String(index)}
        faultOf={(text) => (/^\d{1,15}$/.test(text) ? undefined : "Give a whole number.")}
        onCommit={(text) => show(Number(text))}
      />
      <IconButton icon="next" label="Show the next spectrum" onClick={() => show(index + 1)} />
      <small>{facts.filter(Boolean).join(" · ")}</small>
    </div>
  );
}

function PictureChooser({picture: {volume, axis = 0, slice = 0}, options, change}: Props & {picture: Picture}) {
  const axes = volume?.map((extent, each) => [String(each), `across axis ${each} (${extent})`] as const);
  return (
    <div className="row">
      <Select
        label="Colours"
        value={options.colours ?? "auto"}
        options={[["auto", "usual colours"], "heat", "grey", "rgb"]}
        onChange={(colours) => change({colours, box: undefined})}
      />
      {volume && axes && (
        <>
          <Select
            label="Axis of the slices"
            value={String(axis)}
            options={axes}
            onChange={(to) => change({axis: Number(to), slice: undefined, box: undefined})}
          />
          <input
            type="range"
            aria-label="Slice"
            max={(volume[axis] ?? 1) - 1}
            value={options.slice ?? slice}
            onChange={({target}) => change({slice: target.valueAsNumber})}
          />
          slice {slice}
        </>
      )}
    </div>
  );
}

export function Choosers({preview, ...props}: Props & {preview: Preview}) {
  const {options, change} = props;
  return (
    <div className="choosers">
      {preview.spectrum && <SpectrumChooser spectrum={preview.spectrum} {...props} />}
      {preview.view === "image" && <PictureChooser picture={preview} {...props} />}
      {preview.view === "line" && preview.has_before && (
        <label className="row">
          <input type="checkbox" checked={options.before ?? false} onChange={() => change({before: !options.before})} />
          Before and after
        </label>
      )}
    </div>
  );
}
