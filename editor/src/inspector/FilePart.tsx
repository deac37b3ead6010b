// Which columns of a table, or which spectrum of a file, an input takes.
import {Select} from "../controls/Select";
import {TextField} from "../controls/TextField";
import {type End, type GivenFile, holdsSpectra, isTable, portName} from "../graph/graph";
import {once, usePolled} from "../server/hooks";
import type {Column} from "../server/types";
import {setFile} from "../state/files";
import {useFiles} from "../state/work";

interface Props {
  end: End;
  file: GivenFile;
}

function Columns({end, file}: Props) {
  const {value: columns = []} = usePolled<Column[]>(`files/${file.id}/columns`, 5000, once);
  if (columns.length < 2) return null;
  const options = columns.map(({number, name}) => [String(number), name || `column ${number}`] as const);
  const [values = "", axis = ""] = (file.columns ?? "").split(",").reverse();
  const choose = (along: string, of: string) =>
    setFile(end, {...file, columns: of ? (along ? `${along},${of}` : of) : undefined});
  const usualAxis = (of: string) => [values ? axis : options[0]?.[0]].find((each) => each !== of) ?? "";
  return (
    <div className="field">
      <span>Columns</span>
      <div className="row">
        <Select
          label={`Values of ${portName(end)}`}
          value={values}
          options={[["", "all"], ...options]}
          onChange={(of) => choose(usualAxis(of), of)}
        />
        {values && "against"}
        {values && (
          <Select
            label={`Axis of ${portName(end)}`}
            value={axis}
            options={[["", "the row"], ...options]}
            onChange={(along) => choose(along, values)}
          />
        )}
      </div>
    </div>
  );
}

function SpectrumNumber({end, file}: Props) {
  return (
    <div className="field">
      <span>Spectrum</span>
      <TextField
        label={`Spectrum of ${portName(end)}`}
        value={String(file.spectrum ?? "")}
        placeholder="each in turn, or a number from 0"
        faultOf={(text) => (/^\d{0,15}$/.test(text) ? undefined : "Give a whole number.")}
        onCommit={(text) => setFile(end, {...file, spectrum: text ? Number(text) : undefined})}
      />
    </div>
  );
}

export function FilePart({end}: {end: End}) {
  const file = useFiles().get(portName(end));
  if (file && isTable(file)) return <Columns key={file.id} end={end} file={file} />;
  return file && holdsSpectra(file) && <SpectrumNumber end={end} file={file} />;
}
