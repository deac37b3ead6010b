// Draws what the server has thinned onto a canvas.
import type {Line, Picture} from "../server/types";

export type Bitmap = Pick<Picture, "view" | "width" | "height" | "channels" | "colours" | "pixels">;
export type Curve = Pick<Line, "view" | "x" | "y"> & {falls?: boolean};

// `heat` samples the viridis colour map, whose lightness rises evenly. `signed` is red below 0 and blue above, as maps
// of potentials are drawn.
const stops = {
  heat: [
    [68, 1, 84],
    [71, 45, 123],
    [59, 82, 139],
    [44, 114, 142],
    [33, 145, 140],
    [40, 174, 128],
    [94, 201, 98],
    [173, 220, 48],
    [253, 231, 37],
  ],
  signed: [
    [165, 20, 35],
    [235, 130, 100],
    [247, 247, 247],
    [100, 165, 210],
    [25, 80, 160],
  ],
  grey: [
    [0, 0, 0],
    [255, 255, 255],
  ],
};

type Scale = keyof typeof stops;

export const gradientOf = (scale: Scale) =>
  `linear-gradient(to top, ${stops[scale].map((stop) => `rgb(${stop.join()})`).join()})`;

function colorsOf(scale: Scale): number[][] {
  return Array.from({length: 256}, (_, level) => {
    const place = (level / 255) * (stops[scale].length - 1);
    const [low = [], high = []] = [stops[scale][Math.floor(place)], stops[scale][Math.ceil(place)]];
    return low.map((value, channel) => value + ((high[channel] ?? value) - value) * (place % 1));
  });
}

export function paintPicture(canvas: HTMLCanvasElement, {width, height, channels, colours, pixels}: Bitmap): void {
  Object.assign(canvas, {width, height});
  if (width === 0 || height === 0) return;
  const bytes = atob(pixels);
  const colors = colours === "rgb" ? undefined : colorsOf(colours);
  const image = new ImageData(width, height);
  image.data.fill(255);
  for (let pixel = 0; pixel < width * height; ++pixel) {
    if (colors) image.data.set(colors[bytes.charCodeAt(pixel)] ?? [], 4 * pixel);
    else for (let k = 0; k < channels; ++k) image.data[4 * pixel + k] = bytes.charCodeAt(channels * pixel + k);
  }
  canvas.getContext("2d")?.putImageData(image, 0, 0);
}

function scaler(values: (number | null)[], from: number, to: number): (value: number) => number {
  const known = values.filter((value) => value !== null);
  const [least, most] = [Math.min(...known), Math.max(...known)];
  return (value) => from + (to - from) * (most > least ? (value - least) / (most - least) : 0.5);
}

export function paintLine(canvas: HTMLCanvasElement, {x, y, falls}: Curve, color: string): void {
  const [width, height] = [2 * canvas.clientWidth, 2 * canvas.clientHeight];
  const context = Object.assign(canvas, {width, height}).getContext("2d");
  if (!context) return;
  const [across, up] = [falls ? scaler(x, width, 0) : scaler(x, 0, width), scaler(y, 0.9 * height, 0.1 * height)];
  y.forEach((value, index) => value !== null && context.lineTo(across(x[index] ?? 0), up(value)));
  Object.assign(context, {strokeStyle: color, lineWidth: 2, lineJoin: "round"}).stroke();
}
