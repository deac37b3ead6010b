import {useSyncExternalStore} from "react";
import {useView} from "../state/view";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function subscribe(onChange: () => void) {
  prefersDark.addEventListener("change", onChange);
  return () => prefersDark.removeEventListener("change", onChange);
}

/** The theme chosen, or else the system's. */
export function useTheme(): "light" | "dark" {
  const isDark = useSyncExternalStore(subscribe, () => prefersDark.matches);
  return useView((view) => view.theme) ?? (isDark ? "dark" : "light");
}

/** For canvases, which cannot use the style sheet's variables. */
export const colorOf = (name: string) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
