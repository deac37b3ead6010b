interface Props {
  label: string;
  value: string;
  /** Each is a value that is also its own text, or a pair of both. */
  options: readonly (string | readonly [value: string, text: string])[];
  onChange: (value: string) => void;
}

export function Select({label, value, options, onChange}: Props) {
  const pairs = options.map((option) => (typeof option === "string" ? ([option, option] as const) : option));
  // A file may hold a value that is not on offer, and showing another would mislead.
  if (!pairs.some(([each]) => each === value)) pairs.push([value, value]);
  return (
    <select aria-label={label} value={value} onChange={(event) => onChange(event.target.value)}>
      {pairs.map(([each, text]) => (
        <option key={each} value={each}>
          {text}
        </option>
      ))}
    </select>
  );
}
