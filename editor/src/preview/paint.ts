// Draws what the server has thinned onto a canvas.
import type {Line, Picture} from "../server/types";

// Samples of the viridis colour map, whose lightness rises evenly.
const stops = [
  [68, 1, 84],
  [71, 45, 123],
  [59, 82, 139],
  [44, 114, 142],
  [33, 145, 140],
  [40, 174, 128],
  [94, 201, 98],
  [173, 220, 48],
  [253, 231, 37],
];

export const heatGradient = `linear-gradient(to top, ${stops.map((stop) => `rgb(${stop.join()})`).join()})`;

const heatColors = Array.from({length: 256}, (_, level) => {
  const place = (level / 255) * (stops.length - 1);
  const [low = [], high = []] = [stops[Math.floor(place)], stops[Math.ceil(place)]];
  return low.map((value, channel) => value + ((high[channel] ?? value) - value) * (place % 1));
});

export function paintPicture(canvas: HTMLCanvasElement, {width, height, channels, pixels}: Picture): void {
  Object.assign(canvas, {width, height});
  if (width === 0 || height === 0) return;
  const bytes = atob(pixels);
  const image = new ImageData(width, height);
  image.data.fill(255);
  for (let pixel = 0; pixel < width * height; ++pixel) {
    if (channels === 1) image.data.set(heatColors[bytes.charCodeAt(pixel)] ?? [], 4 * pixel);
    else for (let k = 0; k < channels; ++k) image.data[4 * pixel + k] = bytes.charCodeAt(channels * pixel + k);
  }
  canvas.getContext("2d")?.putImageData(image, 0, 0);
}

function scaler(values: (number | null)[], from: number, to: number): (value: number) => number {
  const known = values.filter((value) => value !== null);
  const [least, most] = [Math.min(...known), Math.max(...known)];
  return (value) => from + (to - from) * (most > least ? (value - least) / (most - least) : 0.5);
}

export function paintLine(canvas: HTMLCanvasElement, {x, y}: Line, color: string): void {
  const [width, height] = [2 * canvas.clientWidth, 2 * canvas.clientHeight];
  const context = Object.assign(canvas, {width, height}).getContext("2d");
  if (!context) return;
  const [across, up] = [scaler(x, 0, width), scaler(y, 0.9 * height, 0.1 * height)];
  y.forEach((value, index) => value !== null && context.lineTo(across(x[index] ?? 0), up(value)));
  Object.assign(context, {strokeStyle: color, lineWidth: 2, lineJoin: "round"}).stroke();
}
