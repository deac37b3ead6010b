// A kernel's points, constants and parameters, and the changes to them.
import {asObject, asText, type Json, type JsonObject, own, renamed, withKey, without} from "./json";

export type Role = "input" | "output" | "constant" | "parameter";

export interface KernelPoint {
  name: string;
  role: Role;
  /** An OpenCL type, such as `float4`. */
  data: string;
}

const openclNames: Record<string, string> = {
  int8: "char",
  uint8: "uchar",
  int16: "short",
  uint16: "ushort",
  int32: "int",
  uint32: "uint",
  int64: "long",
  uint64: "ulong",
  float32: "float",
  float64: "double",
  complex64: "float2",
  complex128: "double2",
};

export const baseTypes = ["float", "double", "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"];
export const widths = ["", "2", "4", "8", "16"];
export const baseOf = (data: string) => data.replace(/\d+$/, "");
export const openclType = (numpyType: string) => openclNames[numpyType] ?? numpyType;
export const typeNames = [
  "void",
  "bool",
  "size_t",
  ...baseTypes.flatMap((base) => widths.map((width) => base + width)),
];
export const keywords = `break case const constant continue default do else enum for global goto if inline kernel local
  private return sizeof static struct switch typedef union while`.split(/\s+/);

/** A word of the code, but not a member's name, as in `v.x`. */
const identifiers = /(?<![\w.]|->)\w+/g;

const tables = {input: "io", output: "io", constant: "const", parameter: "params"};
const tableOf = (role: Role) => tables[role];

export function pointsOf(kernel: JsonObject): KernelPoint[] {
  const within = (table: string, role: Role) =>
    Object.entries(asObject(kernel[table])).map(([name, point]): KernelPoint => {
      const {type, data} = asObject(point);
      return {name, role: role === "input" && type === "OutputPoint" ? "output" : role, data: asText(data)};
    });
  return [...within("io", "input"), ...within("const", "constant"), ...within("params", "parameter")];
}

export const fieldsOfPoint = (kernel: JsonObject, {name, role}: KernelPoint) =>
  asObject(own(asObject(kernel[tableOf(role)]), name));

export function withPoint(kernel: JsonObject, point: KernelPoint, more: JsonObject = {}): JsonObject {
  const {name, role, data} = point;
  const type = role === "input" ? "InputPoint" : role === "output" ? "OutputPoint" : undefined;
  const fields = withKey({...fieldsOfPoint(kernel, point), data, ...more}, "type", type);
  return {...kernel, [tableOf(role)]: {...asObject(kernel[tableOf(role)]), [name]: fields}};
}

export function withoutPoint(kernel: JsonObject, {name, role}: KernelPoint): JsonObject {
  return {...kernel, [tableOf(role)]: without(asObject(kernel[tableOf(role)]), name)};
}

/** Why a point cannot be renamed so, if it cannot. */
export function faultOfName(kernel: JsonObject, name: string): string | undefined {
  if (!/^[A-Za-z_]\w*$/.test(name)) return "Use letters, digits and _.";
  if (pointsOf(kernel).some((point) => point.name === name)) return "That name is taken.";
  if (keywords.includes(name) || typeNames.includes(name)) return "That is a word of OpenCL C.";
  const code = asText(kernel.body).replace(/\/\/.*|\/\*[^]*?\*\//g, "");
  return code.match(identifiers)?.includes(name) ? `The body already uses ${name}.` : undefined;
}

/** Renames it in the body and the work-items too. */
export function withPointRenamed(kernel: JsonObject, {name, role}: KernelPoint, to: string): JsonObject {
  const body = asText(kernel.body).replace(identifiers, (word) => {
    if (role === "constant" && word === `sz_${name}`) return `sz_${to}`;
    return word === name ? to : word;
  });
  const follow = (items: Json): Json => (Array.isArray(items) ? items.map(follow) : items === name ? to : items);
  const counted = kernel.workitems ? {workitems: follow(kernel.workitems)} : {};
  return {...kernel, ...counted, body, [tableOf(role)]: renamed(asObject(kernel[tableOf(role)]), name, to)};
}

export const makeKernel = (body: string, points: KernelPoint[]) =>
  points.reduce<JsonObject>((kernel, point) => withPoint(kernel, point), {body});

export const blankKernel = makeKernel("int i = get_global_id(0);\ny[i] = x[i];", [
  {name: "x", role: "input", data: "float"},
  {name: "y", role: "output", data: "float"},
]);

export function freeName(wish: string, isTaken: (name: string) => boolean): string {
  let name = wish;
  for (let count = 2; isTaken(name); ++count) name = `${wish}${count}`;
  return name;
}
