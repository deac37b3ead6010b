import {ReactFlowProvider} from "@xyflow/react";
import {useState} from "react";
import {Canvas} from "../canvas/Canvas";
import {Palette} from "../canvas/Palette";
import {Problems} from "../canvas/Problems";
import {Toolbar} from "../canvas/Toolbar";
import {Splitter} from "../controls/Splitter";
import {Inspector} from "../inspector/Inspector";
import {PreviewPanel} from "../preview/PreviewPanel";
import {useView} from "../state/view";

export function EditorPage() {
  const [previewHeight, setPreviewHeight] = useState(Math.round(innerHeight / 3));
  const [inspectorWidth, setInspectorWidth] = useState(Math.min(400, Math.round(innerWidth / 3)));
  return (
    <ReactFlowProvider key={useView((view) => view.openings)}>
      <Toolbar />
      <main className="editor">
        <Palette />
        <div className="middle">
          <Canvas />
          <Problems />
          <Splitter label="Height of the preview" axis="y" size={previewHeight} onResize={setPreviewHeight} />
          <section className="preview" aria-label="Preview" style={{height: previewHeight}}>
            <PreviewPanel />
          </section>
        </div>
        <Splitter label="Width of the inspector" axis="x" size={inspectorWidth} onResize={setInspectorWidth} />
        <aside className="inspector" aria-label="Inspector" style={{width: inspectorWidth}}>
          <Inspector />
        </aside>
      </main>
    </ReactFlowProvider>
  );
}
