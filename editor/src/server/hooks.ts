import {useEffect, useMemo, useState} from "react";
import {get, messageOf, post, useLink} from "./api";
import {type Answer, type Ask, Latest} from "./latest";
import type {Verdict} from "./types";

export type Asked<Value> = Partial<Answer<Value>> & {isStale: boolean; isBusy: boolean};

/** The newest answer, which is to an earlier question if `isStale`. It is asked again when the server comes back. */
export function useAnswer<Value>(ask: Ask<Value>, question: string | undefined, delay = 0): Asked<Value> {
  const [answer, setAnswer] = useState<Answer<Value>>();
  const latest = useMemo(() => new Latest(ask, setAnswer), [ask]);
  const isConnected = useLink((link) => link === "connected");

  useEffect(() => {
    if (question === undefined || !isConnected) return latest.stop();
    if (delay === 0) return latest.want(question);
    const timer = setTimeout(() => latest.want(question), delay);
    return () => clearTimeout(timer);
  }, [latest, question, delay, isConnected]);
  useEffect(() => () => latest.stop(), [latest]);

  if (question === undefined) return {isStale: false, isBusy: false};
  const isStale = answer?.question !== question;
  return {...answer, isStale, isBusy: isStale && isConnected};
}

/** What the server has at a path, read again after each pause until `isFinal` holds. */
export function usePolled<Value>(path: string, pause: number, isFinal?: (value: Value) => boolean) {
  const [state, setState] = useState<{value?: Value; error?: string}>({});
  const [round, setRound] = useState(0);

  useEffect(() => {
    const controller = new AbortController();
    let timer: number | undefined;
    async function read() {
      try {
        const value = await get<Value>(path, controller.signal);
        setState({value});
        if (isFinal?.(value)) return;
      } catch (error) {
        if (controller.signal.aborted) return;
        setState(({value}) => ({value, error: messageOf(error)}));
      }
      if (!controller.signal.aborted) timer = setTimeout(() => void read(), pause);
    }
    void read();
    return () => {
      controller.abort();
      clearTimeout(timer);
    };
  }, [path, pause, isFinal, round]);

  return {...state, refresh: () => setRound(round + 1)};
}

/** For `usePolled`: the first answer will do. */
export const once = () => true;

const askCheck: Ask<Verdict> = (question, signal) => post("check", question, signal);

/** What the server finds in a program. Without a server, nothing is known of one that has changed. */
export function useVerdict(question: string | undefined, delay: number) {
  const answer = useAnswer(askCheck, question, delay);
  const isUnknown = answer.isStale && !answer.isBusy;
  const [value, error] = isUnknown ? [] : [answer.value, answer.error];
  const diagnostics = useMemo(() => value?.diagnostics ?? (error ? [{message: error}] : []), [value, error]);
  return {...answer, value, error, diagnostics};
}
