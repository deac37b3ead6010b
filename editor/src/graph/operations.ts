// The palette's basic operations. Each is an ordinary kernel, made for the element type that it reads.
import {areEqual, asObject, type Json, type JsonObject} from "./json";
import {type KernelPoint, makeKernel, pointsOf} from "./kernel";

export interface Operation {
  name: string;
  summary: string;
  settings: JsonObject;
  kernelFor: (type: string) => JsonObject;
}

const realFor = (type: string) => (type === "double" ? "double" : "float");
const prologue = "int i = get_global_id(0);\n";

function elementwise(name: string, summary: string, inputs: string[], formula: string, settings: JsonObject = {}) {
  const kernelFor = (type: string) =>
    makeKernel(`${prologue}y[i] = ${formula.replaceAll("REAL", realFor(type))};`, [
      ...inputs.map((input): KernelPoint => ({name: input, role: "input", data: type})),
      {name: "y", role: "output", data: realFor(type)},
      ...Object.keys(settings).map((key): KernelPoint => ({name: key, role: "constant", data: realFor(type)})),
    ]);
  return {name, summary, settings, kernelFor};
}

// The array comes as a constant, since only those tell the body their length.
function reduction(name: string, summary: string, start: string, step: string, result = "r"): Operation {
  const kernelFor = (type: string) => ({
    ...makeKernel(`double r = ${start};\nfor (int j = 0; j < sz_x; ++j) ${step};\ny[get_global_id(0)] = ${result};`, [
      {name: "x", role: "constant", data: type},
      {name: "y", role: "output", data: realFor(type)},
    ]),
    workitems: 1,
  });
  return {name, summary, settings: {}, kernelFor};
}

const shift: Operation = {
  name: "shift",
  summary: "Move the elements along, repeating the ends",
  settings: {by: 1},
  kernelFor: (type) =>
    makeKernel(`${prologue}int last = get_global_size(0) - 1;\ny[i] = x[clamp(i - by[0], 0, last)];`, [
      {name: "x", role: "input", data: type},
      {name: "y", role: "output", data: type},
      {name: "by", role: "constant", data: "int"},
    ]),
};

export const operations: Operation[] = [
  elementwise("add", "Arithmetic: a + b", ["a", "b"], "(REAL)a[i] + b[i]"),
  elementwise("subtract", "Arithmetic: a − b", ["a", "b"], "(REAL)a[i] - b[i]"),
  elementwise("multiply", "Arithmetic: a × b", ["a", "b"], "(REAL)a[i] * b[i]"),
  elementwise("divide", "Arithmetic: a / b", ["a", "b"], "(REAL)a[i] / b[i]"),
  elementwise("scale", "Arithmetic: factor × x + offset", ["x"], "factor[0] * x[i] + offset[0]", {
    factor: 2,
    offset: 0,
  }),
  elementwise("absolute", "Arithmetic: the size of x", ["x"], "fabs((REAL)x[i])"),
  elementwise("threshold", "Zero what is not above a level", ["x"], "x[i] > level[0] ? x[i] : 0", {level: 1}),
  shift,
  reduction("sum", "Reduce to the total", "0", "r += x[j]"),
  reduction("mean", "Reduce to the average", "0", "r += x[j]", "r / sz_x"),
  reduction("minimum", "Reduce to the least", "INFINITY", "r = fmin(r, (double)x[j])"),
  reduction("maximum", "Reduce to the greatest", "-INFINITY", "r = fmax(r, (double)x[j])"),
];

export const blankKernel = makeKernel(`${prologue}y[i] = x[i];`, [
  {name: "x", role: "input", data: "float"},
  {name: "y", role: "output", data: "float"},
]);

/** The operation that a kernel is, unless it has been edited. */
export function operationOf(kernel: Json | undefined): Operation | undefined {
  const types = new Set(pointsOf(asObject(kernel)).map((point) => point.data));
  return operations.find((operation) => [...types].some((type) => areEqual(operation.kernelFor(type), kernel)));
}
