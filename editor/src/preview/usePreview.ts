import {useMemo} from "react";
import type {End} from "../graph/graph";
import {planForPreview} from "../graph/requests";
import {post} from "../server/api";
import {useAnswer} from "../server/hooks";
import type {Ask} from "../server/latest";
import type {Box, Preview} from "../server/types";
import {useOutlines} from "../state/catalog";
import {useFiles, useGraph} from "../state/work";

export interface Options {
  size?: number;
  view?: string;
  spectrum?: number;
  is_backwards?: boolean;
  // For a line.
  from?: number;
  to?: number;
  before?: boolean;
  // For an image.
  box?: Box;
  axis?: number;
  slice?: number;
  colours?: string;
  values?: boolean;
}

export const askPreview: Ask<Preview> = (question, signal) => post("preview", question, signal);

/** The data at an output, renewed whenever something that it is computed from changes. */
export function usePreview([id, point]: End, options: Options, ask = askPreview, delay = 0) {
  const [graph, files, outlines] = [useGraph(), useFiles(), useOutlines()];
  const {task, given, missing} = useMemo(
    () => planForPreview(id, graph, files, outlines),
    [id, graph, files, outlines],
  );
  const question = missing.length > 0 ? undefined : JSON.stringify({...task, point: [id, point], ...options});
  return {...useAnswer(ask, question, delay), given, missing};
}

export const describeArray = ({type, shape}: Preview) => `${type} [${shape.join(", ")}]`;

export function formatNumber(value: number | string | null, digits = 6): string {
  if (typeof value !== "number") return String(value ?? "NaN");
  return String(Number.isInteger(value) ? value : Number(value.toPrecision(digits)));
}
