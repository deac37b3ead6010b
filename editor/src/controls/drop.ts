import {type DragEvent, useState} from "react";

const hasFiles = (event: DragEvent) => event.dataTransfer.types.includes("Files");

/** The props that make an element take a dropped file. With no taker, the drop goes to the element around it. */
export function useFileDrop(take: ((file: File) => unknown) | undefined) {
  const [isOver, setOver] = useState(false);
  const claiming = (handle: (event: DragEvent) => void) => (event: DragEvent) => {
    if (!take || !hasFiles(event)) return;
    event.preventDefault();
    event.stopPropagation();
    handle(event);
  };
  return {
    "data-dropping": isOver || undefined,
    onDragOver: claiming(() => setOver(true)),
    onDragLeave: () => setOver(false),
    onDrop: claiming(({dataTransfer: {files}}) => {
      setOver(false);
      if (files[0]) take?.(files[0]);
    }),
  };
}
