import {useEffect, useRef} from "react";
import {colorOf, useTheme} from "../controls/theme";
import {type Bitmap, type Curve, paintLine, paintPicture} from "./paint";

export type Drawing = Curve | Bitmap;

/** A line or an image, without axes. */
export function Sketch({drawing}: {drawing: Drawing}) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const theme = useTheme();
  useEffect(() => {
    if (!canvas.current) return;
    if (drawing.view === "image") paintPicture(canvas.current, drawing);
    else paintLine(canvas.current, drawing, colorOf("accent"));
  }, [drawing, theme]);
  return <canvas ref={canvas} className={`sketch ${drawing.view}`} aria-hidden />;
}
