export type Json = null | boolean | number | string | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json | undefined;
}

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const asObject = (value: Json | undefined): JsonObject => (isObject(value) ? value : {});
export const asText = (value: Json | undefined): string => (typeof value === "string" ? value : "");

/** A lookup that is safe for users' names, such as `constructor`. Null counts as left out. */
export const own = (object: JsonObject, key: string): Json | undefined =>
  Object.hasOwn(object, key) ? (object[key] ?? undefined) : undefined;

export const without = (object: JsonObject, ...keys: string[]): JsonObject =>
  Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));

export const withKey = (object: JsonObject, key: string, value: Json | undefined): JsonObject =>
  value === undefined ? without(object, key) : {...object, [key]: value};

export const renamed = (object: JsonObject, from: string, to: string): JsonObject =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key === from ? to : key, value]));

export const areEqual = (a: Json | undefined, b: Json | undefined) => JSON.stringify(a) === JSON.stringify(b);

/** Keeps the digits of integers beyond 2^53, in browsers that can. */
export function parseJson(text: string): Json {
  const {rawJSON} = JSON as {rawJSON?: (text: string) => unknown};
  return JSON.parse(text, (_key, value: unknown, context?: {source?: string}) =>
    rawJSON && context?.source && /^-?\d+$/.test(context.source) && !Number.isSafeInteger(value)
      ? rawJSON(context.source)
      : value,
  ) as Json;
}
