// Reads a numeric parameter's text, and finds a slider's range for it.
import type {Json} from "../graph/json";
import type {Parameter} from "../server/types";

export function textOf(value: Json | undefined): string {
  if (Array.isArray(value)) return value.map(textOf).join(", ");
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
}

const numbersIn = (text: string) => text.split(",").map((word) => (word.trim() ? Number(word) : NaN));

export function valueOf(text: string): Json | undefined {
  if (!text.trim()) return undefined;
  const numbers = numbersIn(text);
  // As text, a 64-bit integer keeps all its digits.
  if (numbers.some((number) => Math.abs(number) > Number.MAX_SAFE_INTEGER)) return text.replaceAll(" ", "");
  return numbers.length === 1 ? numbers[0] : numbers;
}

export function faultOf({count, whole, least, most, excludes_least}: Parameter, text: string): string | undefined {
  if (!text.trim()) return undefined;
  // Half the world writes a fraction so.
  if (!whole && /^\s*[-+]?\d+,\d+\s*$/.test(text))
    return `Write ${text.replace(",", ".")} for a fraction${count === 1 ? "" : `, or ${text.replace(",", ", ")} for two numbers`}.`;
  const numbers = numbersIn(text);
  if (!numbers.every(Number.isFinite)) return count === 1 ? "Give a number." : "Give numbers, parted by commas.";
  if (count && numbers.length !== count) return count === 1 ? "Give one number." : `Give ${count} numbers.`;
  if (whole && !numbers.every(Number.isInteger)) return "It must be whole.";
  const [low, high] = [Math.min(...numbers), Math.max(...numbers)];
  if (typeof least === "number" && excludes_least && low <= least) return `It must be above ${least}.`;
  if (typeof least === "number" && low < least) return `It must be ${least} or more.`;
  return typeof most === "number" && high > most ? `It must be ${most} or less.` : undefined;
}

/** Most parameters have no useful bound, so the slider reaches a few times a typical value. */
export function sliderRange({whole, least, most, excludes_least}: Parameter, typical: number) {
  if (!whole && least !== undefined && most !== undefined && most > least)
    return {min: least, max: most, step: 10 ** Math.floor(Math.log10((most - least) / 100))};
  const wish = 2.5 * Math.abs(typical) || (whole ? 10 : 1);
  const unit = 10 ** Math.floor(Math.log10(wish));
  const reach = Math.max(whole ? 10 : 0, Math.ceil(wish / unit) * unit);
  const step = whole ? 1 : unit / 100;
  const min = Math.max(least ?? -Infinity, typical > 0 ? 0 : -reach);
  return {min: excludes_least && min === least ? min + step : min, max: Math.min(most ?? Infinity, reach), step};
}
