import {useEffect, useMemo, useState} from "react";
import {get, messageOf, post, useLink} from "./api";
import {type Answer, type Ask, Latest} from "./latest";
import type {Verdict} from "./types";

export type Asked<Value> = Partial<Answer<Value>> & {isBusy: boolean};

/** The newest answer, which is to an earlier question while `isBusy`. It is asked again when the server comes back. */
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

  if (question === undefined) return {isBusy: false};
  return {...answer, isBusy: isConnected && answer?.question !== question};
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

const askCheck: Ask<Verdict> = (question, signal) => post("check", question, signal);

/** What the server finds wrong with a program. */
export function useDiagnostics(question: string | undefined, delay: number) {
  const {value, error, isBusy} = useAnswer(askCheck, question, delay);
  const diagnostics = useMemo(() => value?.diagnostics ?? [], [value]);
  return {diagnostics, isValid: value?.valid, error, isBusy};
}
