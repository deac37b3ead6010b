import {useStoreApi} from "@xyflow/react";
import {useCallback} from "react";
import type {Area} from "../graph/layout";

/** Gives the part of the canvas that is shown, in the nodes' coordinates. */
export function useSight(): () => Area {
  const store = useStoreApi();
  return useCallback(() => {
    const {transform, width, height} = store.getState();
    const [left, top, zoom] = transform;
    return {x: -left / zoom, y: -top / zoom, width: width / zoom, height: height / zoom};
  }, [store]);
}
