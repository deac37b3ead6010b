import {expect, test} from "@playwright/test";
import {mkdirSync, readFileSync, writeFileSync} from "node:fs";
import {operations} from "../src/graph/operations";
import {weft} from "./server";

const inputs: Record<string, string> = {x: "3\n-1\n4\n", a: "3\n-1\n4\n", b: "2\n4\n-8\n"};

const results: Record<string, number[]> = {
  add: [5, 3, -4],
  subtract: [1, -5, 12],
  multiply: [6, -4, -32],
  divide: [1.5, -0.25, -0.5],
  scale: [6, -2, 8],
  absolute: [3, 1, 4],
  threshold: [3, 0, 4],
  shift: [3, 3, -1],
  sum: [6],
  mean: [2],
  minimum: [-1],
  maximum: [4],
};

for (const type of ["float", "double", "int"]) {
  test(`the basic operations compute what they say on ${type}`, () => {
    const folder = test.info().outputDir;
    const kernels = Object.fromEntries(operations.map(({name, kernelFor}) => [name, kernelFor(type)]));
    const nodes = operations.map(({name, settings}, id) => [id, {kernel: name, set: settings}]);
    mkdirSync(folder, {recursive: true});
    writeFileSync(`${folder}/all.json`, JSON.stringify({kernels, nodes}));
    for (const [point, text] of Object.entries(inputs)) writeFileSync(`${folder}/${point}.csv`, text);

    const words = operations.flatMap(({name, summary}, id) => [
      ...(/: a /.test(summary) ? ["a", "b"] : ["x"]).map((point) => `${id}.${point}=${folder}/${point}.csv`),
      ...["-o", `${id}.y=${folder}/${name}.csv`],
    ]);
    weft("run", `${folder}/all.json`, ...words, "--device", "reference");
    const read = (name: string) => readFileSync(`${folder}/${name}.csv`, "utf8").trim().split("\n").map(Number);
    expect(Object.fromEntries(operations.map(({name}) => [name, read(name)]))).toEqual(results);
  });
}
