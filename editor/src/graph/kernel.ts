// A kernel's points and constants, and the changes to them.
import {asObject, asText, type JsonObject, own, renamed, withKey, without} from "./json";

export type Role = "input" | "output" | "constant";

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
export const isIdentifier = (name: string) => /^[A-Za-z_]\w*$/.test(name);

const tableOf = (role: Role) => (role === "constant" ? "const" : "io");

export function pointsOf(kernel: JsonObject): KernelPoint[] {
  const points = Object.entries(asObject(kernel.io)).map(([name, point]): KernelPoint => {
    const {type, data} = asObject(point);
    return {name, role: type === "OutputPoint" ? "output" : "input", data: asText(data)};
  });
  const constants = Object.entries(asObject(kernel.const)).map(([name, constant]): KernelPoint => {
    return {name, role: "constant", data: asText(asObject(constant).data)};
  });
  return [...points, ...constants];
}

export function withPoint(kernel: JsonObject, {name, role, data}: KernelPoint): JsonObject {
  const table = asObject(kernel[tableOf(role)]);
  const type = {input: "InputPoint", output: "OutputPoint", constant: undefined}[role];
  const point = withKey({...asObject(own(table, name)), data}, "type", type);
  return {...kernel, [tableOf(role)]: {...table, [name]: point}};
}

export function withoutPoint(kernel: JsonObject, {name, role}: KernelPoint): JsonObject {
  return {...kernel, [tableOf(role)]: without(asObject(kernel[tableOf(role)]), name)};
}

/** Renames it in the body too, but not where the name is a member's, as in `v.x`. */
export function withPointRenamed(kernel: JsonObject, {name, role}: KernelPoint, to: string): JsonObject {
  const body = asText(kernel.body).replace(/(?<![\w.]|->)\w+/g, (word) => {
    if (role === "constant" && word === `sz_${name}`) return `sz_${to}`;
    return word === name ? to : word;
  });
  return {...kernel, body, [tableOf(role)]: renamed(asObject(kernel[tableOf(role)]), name, to)};
}

export const makeKernel = (body: string, points: KernelPoint[]) => points.reduce(withPoint, {body});

export function freeName(wish: string, isTaken: (name: string) => boolean): string {
  let name = wish;
  for (let count = 2; isTaken(name); ++count) name = `${wish}${count}`;
  return name;
}
