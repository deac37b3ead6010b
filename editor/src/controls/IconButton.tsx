const paths = {
  undo: "M6 3 3 6l3 3M3 6h6.5a3.5 3.5 0 0 1 0 7H7",
  redo: "m10 3 3 3-3 3m3-3H6.5a3.5 3.5 0 0 0 0 7H9",
  previous: "M10 3 5 8l5 5",
  next: "m6 3 5 5-5 5",
  close: "m4 4 8 8m0-8-8 8",
  eye: "M1.5 8S4 3.5 8 3.5 14.5 8 14.5 8 12 12.5 8 12.5 1.5 8 1.5 8ZM8 6.5a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3Z",
  pin: "M6 2h4v4.5l2 3H4l2-3ZM8 9.5V14",
  moon: "M13.5 9.5A6 6 0 0 1 6.5 2.5a6 6 0 1 0 7 7Z",
  sun: "M8 5.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5ZM8 1v1.5m0 11V15M1 8h1.5m11 0H15M3 3l1 1m8 8 1 1M3 13l1-1m8-8 1-1",
};

interface Props {
  icon: keyof typeof paths;
  label: string;
  onClick: (event: React.MouseEvent) => void;
  disabled?: boolean;
  pressed?: boolean;
  tabIndex?: number;
}

export function IconButton({icon, label, onClick, disabled, pressed, tabIndex}: Props) {
  return (
    <button
      className="icon nodrag"
      title={label}
      aria-label={label}
      aria-pressed={pressed}
      {...{onClick, disabled, tabIndex}}
    >
      <svg viewBox="0 0 16 16" aria-hidden>
        <path d={paths[icon]} />
      </svg>
    </button>
  );
}
