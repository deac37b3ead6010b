interface Props {
  label: string;
  axis: "x" | "y";
  /** Of the pane to its right or below it, in pixels. */
  size: number;
  onResize: (size: number) => void;
}

const leastSize = 160;
const keySteps: Record<string, number> = {ArrowLeft: 20, ArrowUp: 20, ArrowRight: -20, ArrowDown: -20};

export function Splitter({label, axis, size, onResize}: Props) {
  const room = () => (axis === "x" ? innerWidth : innerHeight);
  const resize = (wish: number) => onResize(Math.round(Math.max(leastSize, Math.min(wish, 0.7 * room()))));
  return (
    <div
      className={`splitter ${axis}`}
      role="separator"
      tabIndex={0}
      aria-label={label}
      aria-orientation={axis === "x" ? "vertical" : "horizontal"}
      aria-valuenow={size}
      onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
      onPointerMove={({currentTarget, pointerId, clientX, clientY}) => {
        if (currentTarget.hasPointerCapture(pointerId)) resize(room() - (axis === "x" ? clientX : clientY));
      }}
      onKeyDown={({key}) => resize(size + (keySteps[key] ?? 0))}
    />
  );
}
