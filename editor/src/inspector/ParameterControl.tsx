import {useState} from "react";
import {Select} from "../controls/Select";
import {TextField} from "../controls/TextField";
import type {Json} from "../graph/json";
import type {Parameter} from "../server/types";
import {faultOf, sliderRange, textOf, valueOf} from "./numbers";

interface Props {
  parameter: Parameter;
  /** Undefined where the default holds. */
  value: Json | undefined;
  onChange: (value: Json | undefined) => void;
}

function NumberControl({parameter, value, onChange}: Props) {
  const text = textOf(value) || parameter.default;
  const number = text ? Number(text) : NaN;
  // The range follows typed values only: were it to follow the slider's own, it would run away under the pointer.
  const [typical, setTypical] = useState(Math.max(number, Number(parameter.default) || number) || 0);

  function commit(typed: string) {
    setTypical(Number(typed || parameter.default) || 0);
    onChange(valueOf(typed));
  }

  return (
    <div className="row number">
      {Number.isFinite(number) && (
        <input
          type="range"
          aria-label={`${parameter.name} slider`}
          {...sliderRange(parameter, typical)}
          value={number}
          onChange={(event) => onChange(event.target.valueAsNumber)}
        />
      )}
      <TextField
        label={parameter.name}
        value={text}
        placeholder={parameter.count === 0 ? "numbers" : "automatic"}
        faultOf={(typed) => faultOf(parameter, typed)}
        onCommit={commit}
      />
    </div>
  );
}

function Control({parameter, value, onChange}: Props) {
  const {name, kind, words = ["true", "false"]} = parameter;
  const text = textOf(value) || parameter.default;
  if (kind === "number") return <NumberControl {...{parameter, value, onChange}} />;
  if (kind === "flag" && parameter.default) {
    return (
      <input type="checkbox" aria-label={name} checked={text === "true"} onChange={() => onChange(text !== "true")} />
    );
  }
  const options = parameter.default ? words : [["", "automatic"] as const, ...words];
  const choose = (word: string) => onChange(word && kind === "flag" ? word === "true" : word || undefined);
  return <Select label={name} value={text} options={options} onChange={choose} />;
}

export function ParameterControl(props: Props) {
  return (
    <div className="field">
      <span>{props.parameter.name}</span>
      <Control {...props} />
      <small>{props.parameter.help}</small>
    </div>
  );
}
