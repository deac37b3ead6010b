import {type ReactNode, useState} from "react";
import {messageOf} from "../server/api";
import {notify} from "../state/view";

interface Props {
  act: () => Promise<unknown>;
  children: ReactNode;
  className?: string;
  disabled?: boolean;
}

/** For what must not happen twice. The second click of a double click may land on the button that took its place. */
export function ActionButton({act, children, className, disabled}: Props) {
  const [isBusy, setBusy] = useState(false);
  function onClick({detail}: React.MouseEvent) {
    if (detail > 1) return;
    setBusy(true);
    act()
      .catch((error: unknown) => notify(messageOf(error)))
      .finally(() => setBusy(false));
  }
  return (
    <button className={className} disabled={disabled || isBusy} onClick={onClick}>
      {children}
    </button>
  );
}
