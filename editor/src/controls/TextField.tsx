import {useEffect, useState} from "react";

interface Props {
  label: string;
  value: string;
  placeholder?: string;
  /** Why the text cannot be taken, if so. */
  faultOf?: (text: string) => string | undefined;
  onCommit: (text: string) => void;
}

/** Gives its text on Enter or on leaving, so that what is half typed changes nothing. */
export function TextField({label, value, placeholder, faultOf, onCommit}: Props) {
  const [draft, setDraft] = useState<string>();
  const fault = draft === undefined || draft === value ? undefined : faultOf?.(draft);

  useEffect(() => setDraft(undefined), [value]);

  // Text that cannot be taken stays, with its fault, and does not pass for the value.
  function finish() {
    if (fault) return;
    if (draft !== undefined && draft !== value) onCommit(draft);
    setDraft(undefined);
  }

  return (
    <span className="text-field">
      <input
        aria-label={label}
        aria-invalid={fault !== undefined}
        value={draft ?? value}
        placeholder={placeholder}
        spellCheck={false}
        onChange={(event) => setDraft(event.target.value)}
        onBlur={finish}
        onKeyDown={({key}) => {
          if (key === "Enter") finish();
          if (key === "Escape") setDraft(undefined);
        }}
      />
      {fault && <small role="alert">{fault}</small>}
    </span>
  );
}
