import {useEffect, useMemo} from "react";
import type {End} from "../graph/graph";
import {taskUpTo} from "../graph/requests";
import {post} from "../server/api";
import {useAnswer} from "../server/hooks";
import type {Ask} from "../server/latest";
import type {Preview} from "../server/types";
import {noteType, useOutlines} from "../state/catalog";
import {useFiles, useGraph} from "../state/work";

export interface Options {
  size: number;
  view?: string;
  from?: number;
  to?: number;
}

export const askPreview: Ask<Preview> = (question, signal) => post("preview", question, signal);

/** The data at an output, renewed whenever something that it is computed from changes. */
export function usePreview([id, point]: End, options: Options, ask = askPreview, delay = 0) {
  const [graph, files, outlines] = [useGraph(), useFiles(), useOutlines()];
  const {program, inputs, missing} = useMemo(() => taskUpTo(id, graph, files, outlines), [id, graph, files, outlines]);
  const question = missing.length > 0 ? undefined : JSON.stringify({program, inputs, point: [id, point], ...options});
  const answer = useAnswer(ask, question, delay);
  const type = answer.isBusy ? undefined : answer.value?.type;
  useEffect(() => {
    if (type) noteType([id, point], type);
  }, [id, point, type]);
  return {...answer, missing};
}

export const describeArray = ({type, shape}: Preview) => `${type} [${shape.join(", ")}]`;

export function formatNumber(value: number | string | boolean | null): string {
  if (typeof value !== "number") return String(value ?? "NaN");
  return String(Number.isInteger(value) ? value : Number(value.toPrecision(6)));
}
